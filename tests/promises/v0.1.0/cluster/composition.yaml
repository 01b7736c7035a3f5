apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: buckets}
spec:
  compositeTypeRef: {apiVersion: example.org/v1alpha1, kind: XBucket}
  pipeline:
  - step: make
    functionRef: {name: function-kcl}
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        source: |
          _p = option("params")
          items = [
              {
                  apiVersion = "v1"
                  kind = "ConfigMap"
                  metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "part"}
                  data.seen = _p.oxr.status?.seen or "nothing"
              }
              {**_p.dxr, status.seen = "status"}
          ]
