# docs/cluster.md says which secrets to create first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: corpusmill
images:
  - name: corpusmill
    newName: registry.example.com/corpusmill # Where you pushed the image of ops/Dockerfile.
    newTag: 0.3.0
resources:
  - redis.yaml
  - aggregator.yaml
  - queues/translate
  - queues/generate
  - queues/correct
  - queues/train
replacements: # So that KEDA's address for Redis follows `namespace`.
  - source: { kind: Service, name: redis, fieldPath: metadata.namespace }
    targets:
      - select: { kind: ScaledObject }
        fieldPaths: [spec.triggers.0.metadata.address]
        options: { delimiter: ".", index: 1 }
