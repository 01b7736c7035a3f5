apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: shops}
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: XShop}
  mode: Pipeline
  pipeline:
  - step: bases
    functionRef: {name: function-kcl}
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLRun
      spec:
        target: PatchResources
        resources:
        - {name: base, base: {apiVersion: v1, kind: ConfigMap, metadata: {name: base}, data: {a: b}}}
        source: 'items = [{metadata.name = "base", data.patched = "yes"}]'
  - step: plain
    functionRef: {name: function-kcl}
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        target: Resources
        manifests: '{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}'
  - step: make
    functionRef: {name: function-kcl}
    credentials:
    - {name: api, source: Secret, secretRef: {name: api, namespace: team}}
    requirements:
      requiredResources:
      - {requirementName: net, apiVersion: example.org/v1, kind: Net, name: main}
      requiredSchemas:
      - {requirementName: net, apiVersion: example.org/v1, kind: Net}
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      metadata:
        name: make
        annotations: {krm.kcl.dev/allow-insecure-source: "true"}
      spec:
        target: Default
        engine: "0.12"
        ttl: 30s
        overwrite: false
        autoReady: true
        usages: false
        protect: ["db*"]
        params: {team: data}
        dependencies: ""
        credentials: {url: registry.example.org, username: robot, password: unused, provider: basic}
        config:
          arguments: [tier=gold]
          overrides: ["_replicas=3"]
          pathSelectors: []
          settings: []
          vendor: false
          sortKeys: true
          showHidden: false
          disableNone: true
          debug: false
          strictRangeCheck: true
        files:
          lib/names.k: 'host = "ZGI="'
        source: |
          import lib.names
          _p = option("params")
          _replicas = 1
          _meta = "meta.krm.kcl.dev/v1alpha1"
          items = [
              {
                  apiVersion = "v1"
                  kind = "ConfigMap"
                  metadata = {name = "db", annotations = {"krm.kcl.dev/ready" = "True"}}
                  data = {
                      cidr = _p.requiredResources.net[0].Resource.spec.cidr
                      about = _p.requiredSchemas.net.description
                      user = _p.credentials.api.user
                      where = "${_p.team} ${_p.ctx.zone} ${option('tier')}"
                      none = None
                  }
              }
              {
                  apiVersion = "apps/v1"
                  kind = "Deployment"
                  metadata.name = "shop-web"
                  metadata.annotations = {
                      "krm.kcl.dev/composition-resource-name" = "web"
                      "krm.kcl.dev/depends-on" = "db"
                      "krm.kcl.dev/restart-on" = "db"
                      "krm.kcl.dev/keep" = "spec.replicas"
                      "krm.kcl.dev/ready-when" = "status.availableReplicas > `0`"
                  }
                  spec = {replicas = _replicas, template.spec.containers = [{name = "web", image = "web:1"}]}
              }
              {**_p.dxr, status.size = _p.oxr.spec.size}
              {apiVersion = _meta, kind = "CompositeConnectionDetails", data.host = names.host}
              {apiVersion = _meta, kind = "Events", events = [{event = {type = "Normal", reason = "Sized", message = "1"}}]}
          ]
  - step: label
    functionRef: {name: function-kcl}
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        target: PatchDesired
        source: |
          items = [{metadata = {annotations = {"krm.kcl.dev/select" = "kind == 'ConfigMap'"}, labels.team = "data"}}]
  - step: finish
    functionRef: {name: finish}
