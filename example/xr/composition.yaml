# The target XR: items are set on the XR, of which Crossplane keeps the status.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: xr
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Storage
  mode: Pipeline
  pipeline:
  - step: describe
    functionRef:
      name: function-kcl
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        target: XR
        source: |
          region = option("params").oxr.spec.region
          items = [{status.jurisdiction = "EU" if region.startswith("eu-") else "other"}]
