# A web app that starts once its database is ready, restarts when its config changes, and may be scaled by others.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: app
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: App
  mode: Pipeline
  pipeline:
  - step: app
    functionRef:
      name: function-kcl
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        autoReady: true
        protect: [db]
        source: |
          oxr = option("params").oxr
          app = oxr.metadata.name
          database = oxr.spec.database

          metadataFor = lambda key: str, rules: {str:str} = {} {
              {
                  name = "${app}-${key}"
                  annotations = {
                      "krm.kcl.dev/composition-resource-name" = key
                      **{"krm.kcl.dev/${rule}" = value for rule, value in rules}
                  }
              }
          }
          labelsFor = lambda component: str {
              {"app.kubernetes.io/instance" = app, "app.kubernetes.io/component" = component}
          }
          serviceFor = lambda component: str, number: int {
              {
                  apiVersion = "v1"
                  kind = "Service"
                  metadata = metadataFor("${component}-service") | {name = "${app}-${component}"}
                  spec = {selector = labelsFor(component), ports = [{port = number}]}
              }
          }
          password = {secretKeyRef = {name = database?.passwordSecret, key = "password"}}

          db = {
              apiVersion = "apps/v1"
              kind = "StatefulSet"
              metadata = metadataFor("db")
              spec = {
                  serviceName = "${app}-db"
                  selector.matchLabels = labelsFor("db")
                  template.metadata.labels = labelsFor("db")
                  template.spec.containers = [{
                      name = "postgres"
                      image = "postgres:18"
                      env = [{name = "POSTGRES_PASSWORD", valueFrom = password}]
                      readinessProbe.exec.command = ["pg_isready", "--username=postgres"]
                      volumeMounts = [{name = "data", mountPath = "/var/lib/postgresql"}]
                  }]
                  volumeClaimTemplates = [{
                      metadata.name = "data"
                      spec.accessModes = ["ReadWriteOnce"]
                      spec.resources.requests.storage = database?.size or "1Gi"
                  }]
              }
          }

          config = {
              apiVersion = "v1"
              kind = "ConfigMap"
              metadata = metadataFor("config")
              data = {
                  **(oxr.spec.config or {})
                  if database:
                      PGHOST = "${app}-db"
              }
          }

          web = {
              apiVersion = "apps/v1"
              kind = "Deployment"
              metadata = metadataFor("web", {
                  "depends-on" = "config, db" if database else "config"
                  "restart-on" = "config"
                  "keep" = "spec.replicas"
              })
              spec = {
                  replicas = oxr.spec.replicas or 2
                  selector.matchLabels = labelsFor("web")
                  template.metadata.labels = labelsFor("web")
                  template.spec.containers = [{
                      name = "web"
                      image = oxr.spec.image
                      envFrom = [{configMapRef.name = config.metadata.name}]
                      if database:
                          env = [{name = "PGPASSWORD", valueFrom = password}]
                  }]
              }
          }

          items = [
              config
              web
              serviceFor("web", 8080)
              if database:
                  db
                  serviceFor("db", 5432)
              {
                  apiVersion = oxr.apiVersion
                  kind = oxr.kind
                  status.url = "http://${app}-web.${oxr.metadata.namespace}:8080"
              }
          ]
