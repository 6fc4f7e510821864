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
      securityContext: { runAsNonRoot: true }
      containers:
        - name: aggregator
          image: corpusmill
          args: [worker, --queue, aggregate, --metrics-port, "9464", --metrics-address, 0.0.0.0]
          envFrom: [{ secretRef: { name: corpusmill } }]
          ports: [{ name: metrics, containerPort: 9464 }]
          resources:
            requests: { cpu: "1", memory: 512Mi }
        # On the pod's loopback: kubectl -n corpusmill port-forward deployment/aggregator 5555
        - name: flower
          image: corpusmill
          args: [flower]
          envFrom: [{ secretRef: { name: corpusmill } }]
          resources:
            requests: { cpu: 100m, memory: 256Mi }
