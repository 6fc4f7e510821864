# The ledger is rebuilt from the store, so Redis needs no volume.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: redis
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: corpusmill-redis }
  template:
    metadata:
      labels: { app: corpusmill-redis }
    spec:
      automountServiceAccountToken: false
      securityContext:
        { runAsNonRoot: true, runAsUser: 999, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: redis
          image: redis:7.4-alpine
          # The password goes in on standard input, to stay out of the process list.
          command: [sh, -c]
          args:
            - |
              exec redis-server - <<END
              requirepass $PASSWORD
              maxmemory-policy noeviction
              save ""
              END
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: { name: corpusmill, key: REDIS_PASSWORD }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          ports: [{ containerPort: 6379 }]
          readinessProbe:
            tcpSocket: { port: 6379 }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector: { app: corpusmill-redis }
  ports: [{ port: 6379 }]
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: corpusmill-redis
spec:
  secretTargetRef:
    - { parameter: password, name: corpusmill, key: REDIS_PASSWORD }
