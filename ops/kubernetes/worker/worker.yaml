# What every queue's workers share. Each folder in queues/ fills in QUEUE.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  # With every GPU taken, a new pod can start only when an old one has gone.
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels: { app: corpusmill-worker }
  template:
    metadata:
      labels: { app: corpusmill-worker }
    spec:
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      # Scaling down may pick a busy pod, which then finishes its chunk. A fit is cut off instead,
      # and resumes from its checkpoint: waiting for it would leave its replacement's GPU idle.
      terminationGracePeriodSeconds: 120
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: worker
          image: corpusmill
          # A pod sees all its node's cores, so the threads follow the request below.
          args: [worker, --queue, QUEUE, --gpu, "0", --threads, "4"]
          envFrom: [{ secretRef: { name: corpusmill } }]
          env:
            # Required, or the image's default would put the store on a disk that dies with the pod.
            - name: CORPUSMILL_STORE
              valueFrom:
                secretKeyRef: { name: corpusmill, key: CORPUSMILL_STORE }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          resources:
            requests: { cpu: "4", memory: 8Gi }
            limits: { nvidia.com/gpu: 1 }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worker
spec:
  scaleTargetRef: { name: worker-QUEUE }
  minReplicaCount: 0
  maxReplicaCount: 8
  pollingInterval: 10
  cooldownPeriod: 120
  triggers:
    - type: redis
      metadata:
        address: redis.corpusmill.svc:6379 # KEDA resolves it from its own namespace.
        listName: corpusmill:open:QUEUE # A set of the ready and the running chunks.
        listLength: "1"
      authenticationRef: { name: corpusmill-redis }
