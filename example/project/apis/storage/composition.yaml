apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: storages.platform.example.org
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Storage
  mode: Pipeline
  pipeline:
    - step: storage
      functionRef:
        # The repository acme/storage, "_" and the folder functions/storage, without what a name may not hold.
        name: acme-storagestorage
    - step: ready
      functionRef:
        name: crossplane-contrib-function-auto-ready
