# The target Default: items are composed resources, and one with the XR's kind sets its status.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: default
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
        autoReady: true
        source: |
          oxr = option("params").oxr
          items = [
              {
                  apiVersion = "s3.aws.m.upbound.io/v1beta1"
                  kind = "Bucket"
                  metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "bucket"}
                  spec.forProvider.region = oxr.spec.region
              }
              {
                  apiVersion = oxr.apiVersion
                  kind = oxr.kind
                  status.endpoint = "s3.${oxr.spec.region}.amazonaws.com"
              }
          ]
