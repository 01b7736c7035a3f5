apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: networks.example.org}
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Network, plural: networks}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            default: {}
            properties: {public: {type: boolean}, cidr: {type: string, default: 10.0.0.0/16}}
          status: {type: object, properties: {vpcId: {type: string}}}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: network}
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: Network}
  mode: Pipeline
  pipeline:
  - step: network
    functionRef: {name: function-kcl}
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        autoReady: true
        source: |
          oxr = option("params").oxr
          ocds = option("params").ocds
          _id = ocds.vpc?.Resource?.status?.atProvider?.id
          items = [
              {apiVersion = "cloud.example.org/v1", kind = "VPC", metadata.name = "vpc", spec.forProvider.cidr = oxr.spec.cidr}
              if oxr.spec.public:
                  {apiVersion = "cloud.example.org/v1", kind = "Gateway", metadata.name = "gateway", spec.forProvider = {}}
              {**option("params").dxr, if _id: status.vpcId = _id}
          ]
