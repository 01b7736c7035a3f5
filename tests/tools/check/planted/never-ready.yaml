nothing-judges-readiness:
  autoReady: false
  source: |
    items = [managed("db", {})]
  fix: ['managed("db", {})', 'marked(managed("db", {}), ready("db"))']
  resource: db

optional-resource-forgotten:
  autoReady: false
  spec: {properties: {monitoring: {type: object, properties: {alerts: {type: boolean}}}}}
  source: |
    items = [marked(managed("db", {}), ready("db")), if spec.monitoring?.alerts: managed("alarm", {})]
  fix: ['managed("alarm", {})', 'marked(managed("alarm", {}), ready("alarm"))']
  resource: alarm

wrong-key:
  source: |
    items = [marked(managed("db", {}), ready("database"))]
  fix: ['"database"', '"db"']
  resource: db

condition-as-a-boolean:
  source: |
    _conditions = ocds.db?.Resource?.status?.conditions or []
    items = [marked(managed("db", {}), any each in _conditions { each.type == "Ready" and each.status == True })]
  fix: [== True, '== "True"']
  resource: db

path-that-the-schema-lacks:
  schemas: true
  source: |
    items = [database("db", {}) | {metadata.annotations: {"krm.kcl.dev/ready-when" = "status.state == 'Serving'"}}]
  fix: [status.state, status.atProvider.state]
  resource: db

kind-that-reports-nothing:
  source: |
    _role = {apiVersion = "rbac.authorization.k8s.io/v1", kind = "Role", metadata.name = "reader"}
    items = [managed("db", {}), _role]
  fix: [", _role]", ", marked(_role, True)]"]
  resource: reader
