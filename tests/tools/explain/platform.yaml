apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: apps.example.org}
spec:
  group: example.org
  names: {kind: App, plural: apps}
  scope: Namespaced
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
            properties:
              size: {type: string, default: small}
              password: {type: string}
              backup: {type: boolean}
              zones: {type: array, items: {type: string}}
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: app}
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: App}
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef: {name: function-kcl}
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        autoReady: true
        source: |
          import base64
          _xr = option("params").oxr
          _ocds = option("params").ocds
          _sizes = {small = 20, large = 100}
          _meta = lambda key {
              {annotations = {"krm.kcl.dev/composition-resource-name" = key}}
          }
          _items = [{
              apiVersion = "example.org/v1"
              kind = "Database"
              metadata = _meta("db")
              spec.storage = _sizes[_xr.spec.size]
          }, {
              apiVersion = "v1"
              kind = "Secret"
              metadata = _meta("login") | {annotations: {"krm.kcl.dev/depends-on" = "db"}}
              data.pw = base64.encode(_xr.spec.password)
              stringData.host = _ocds?.db?.Resource?.status?.host or "none"
          }]
          if _xr.spec.backup:
              _items += [{apiVersion = "s3.example.org/v1", kind = "Bucket", metadata = _meta("backup")}]
          items = _items + [{
              apiVersion = "v1"
              kind = "ConfigMap"
              metadata = _meta("zone-" + z)
              data.zone = z
              if _xr.spec.backup:
                  data.b = "y"
          } for z in _xr.spec.zones]
  - step: label
    functionRef: {name: function-kcl}
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        target: PatchDesired
        source: |
          items = [{
              metadata.name = "db"
              spec.storage = option("params").dcds.db.Resource.spec.storage * 2
          }]
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: database}
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: Database}
  mode: Pipeline
  pipeline:
  - step: compose
    functionRef: {name: function-kcl}
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        autoReady: true
        source: |
          schema Provider:
              engine: str = "postgres"
              gb: int
          _xr = option("params").oxr
          items = [{
              apiVersion = "rds.example.org/v1"
              kind = "Instance"
              metadata.name = "instance"
              spec.forProvider = Provider {gb = _xr.spec.storage}
          }, _xr | {status.host = "h-" + str(_xr.spec.storage)}]
