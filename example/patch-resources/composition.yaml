# The target PatchResources: items are set on resources written as YAML.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: patch-resources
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
        target: PatchResources
        autoReady: true
        resources:
        - name: bucket
          base:
            apiVersion: s3.aws.m.upbound.io/v1beta1
            kind: Bucket
            spec:
              forProvider:
                objectLockEnabled: true
        source: |
          items = [{
              metadata.name = "bucket"
              spec.forProvider.region = option("params").oxr.spec.region
          }]
