# The target Resources: every item is a composed resource.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: resources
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
        target: Resources
        autoReady: true
        params:
          stages: [upload, archive]
        source: |
          params = option("params")
          items = [{
              apiVersion = "s3.aws.m.upbound.io/v1beta1"
              kind = "Bucket"
              metadata.name = "${params.oxr.metadata.name}-${stage}"
              spec.forProvider.region = params.oxr.spec.region
          } for stage in params.stages]
