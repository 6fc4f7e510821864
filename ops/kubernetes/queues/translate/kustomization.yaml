apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../worker]
nameSuffix: -translate
labels: [{ pairs: { queue: translate }, includeSelectors: true }]
patches:
  - target: { kind: Deployment }
    patch: |
      - { op: replace, path: /spec/template/spec/containers/0/args/2, value: translate }
  - target: { kind: ScaledObject }
    patch: |
      - { op: replace, path: /spec/scaleTargetRef/name, value: worker-translate }
      - { op: replace, path: /spec/triggers/0/metadata/listName, value: "corpusmill:open:translate" }
