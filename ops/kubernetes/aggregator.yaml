# Never scaled to zero: it is what opens the chunks that KEDA counts.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aggregator
spec:
  replicas: 1
  selector:
    matchLabels: { app: corpusmill-aggregator }
  template:
    metadata:
      labels: { app: corpusmill-aggregator }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: aggregator
          image: corpusmill
          args: [worker, --queue, aggregate, --metrics-port, "9464", --metrics-address, 0.0.0.0]
          envFrom: [{ secretRef: { name: corpusmill } }]
          env:
            # Required, or the image's default would put the store on a disk that dies with the pod.
            - name: CORPUSMILL_STORE
              valueFrom:
                secretKeyRef: { name: corpusmill, key: CORPUSMILL_STORE }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          ports: [{ name: metrics, containerPort: 9464 }]
          resources:
            requests: { cpu: "1", memory: 512Mi }
        # On the pod's loopback: kubectl -n corpusmill port-forward deployment/aggregator 5555
        - name: flower
          image: corpusmill
          args: [flower]
          env: # Not the whole secret: a web server has no use for the store's keys.
            - name: CORPUSMILL_BROKER
              valueFrom:
                secretKeyRef: { name: corpusmill, key: CORPUSMILL_BROKER }
            - name: CORPUSMILL_FLOWER_PASSWORD
              valueFrom:
                secretKeyRef: { name: corpusmill, key: CORPUSMILL_FLOWER_PASSWORD, optional: true }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
