# The target PatchDesired: items are set on what earlier steps made.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: patch-desired
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Storage
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef:
      name: function-kcl
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        source: |
          items = [{
              apiVersion = "s3.aws.m.upbound.io/v1beta1"
              kind = "Bucket"
              metadata.name = bucket
              spec.forProvider.region = option("params").oxr.spec.region
          } for bucket in ["originals", "thumbnails"]]
  - step: patch
    functionRef:
      name: function-kcl
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        target: PatchDesired
        autoReady: true
        source: |
          items = [
              # One resource, by its key.
              {
                  metadata.name = "thumbnails"
                  spec.forProvider.forceDestroy = True
              }
              # Every resource that matches.
              {
                  metadata.annotations = {"krm.kcl.dev/select" = "kind == 'Bucket'"}
                  spec.forProvider.tags.team = option("params").oxr.metadata.namespace
              }
          ]
