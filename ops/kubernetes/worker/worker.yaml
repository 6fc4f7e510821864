# What every queue's workers share. Each folder in queues/ fills in QUEUE.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: { app: corpusmill-worker }
  template:
    metadata:
      labels: { app: corpusmill-worker }
    spec:
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true }
      # Scaling down may pick a busy pod, which then finishes its chunk.
      terminationGracePeriodSeconds: 120
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: worker
          image: corpusmill
          args: [worker, --queue, QUEUE, --gpu, "0"]
          envFrom: [{ secretRef: { name: corpusmill } }]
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
        address: redis.corpusmill.svc.cluster.local:6379
        listName: corpusmill:open:QUEUE # A set of the ready and the running chunks.
        listLength: "1"
      authenticationRef: { name: corpusmill-redis }
