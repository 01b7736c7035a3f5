apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: apps.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: App, plural: apps}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, default: {}, properties: {public: {type: boolean, default: true}}}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: app}
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: App}
  mode: Pipeline
  pipeline:
  - step: app
    functionRef: {name: function-kcl}
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        autoReady: true
        source: |
          oxr = option("params").oxr
          ocds = option("params").ocds
          _vpc = ocds.network?.Resource?.status?.vpcId or ocds.server?.Resource?.spec?.forProvider?.vpcId
          items = [
              {apiVersion = "example.org/v1", kind = "Network", metadata.name = "network", spec.public = oxr.spec.public}
              if _vpc:
                  {apiVersion = "cloud.example.org/v1", kind = "Server", metadata.name = "server", spec.forProvider.vpcId = _vpc}
          ]
