unset-field-in-a-string:
  spec: {properties: {domain: {type: string}}}
  source: |
    items = [managed("site", {
        url = "https://${spec.domain}/"
    })]
  fix: ["${spec.domain}", "${spec.domain or 'example.org'}"]
  resource: site
  line: url =

unset-status-in-a-string:
  source: |
    _host = ocds.db?.Resource?.status?.atProvider?.endpoint
    items = [managed("db", {}), managed("app", {dsn = "postgres://{}:5432".format(_host)})]
  fix: ["dsn =", "if _host: dsn ="]
  resource: app

unset-in-a-secret:
  spec: {properties: {user: {type: string}}}
  source: |
    import base64
    items = [{apiVersion = "v1", kind = "Secret", metadata.name = "login", data.user = base64.encode(str(spec.user))}]
  fix: [str(spec.user), 'spec.user or "admin"']
  resource: login

choice-that-the-provider-lacks:
  schemas: true
  spec: {required: [engine], properties: {engine: {type: string, enum: [postgres, mysql, mariadb]}}}
  source: |
    items = [database("db", {engine = spec.engine})]
  fix: [= spec.engine, '= "postgres" if spec.engine == "postgres" else "mysql"']
  resource: db

past-the-providers-maximum:
  schemas: true
  spec: {required: [sizeGB], properties: {sizeGB: {type: integer, minimum: 20, maximum: 1000}}}
  source: |
    items = [database("db", {storage = spec.sizeGB + 1})]
  fix: [spec.sizeGB + 1, "min(spec.sizeGB + 1, 1000)"]
  resource: db

required-field-left-unset:
  schemas: true
  spec: {properties: {region: {type: string}}}
  source: |
    items = [database("db", {region = spec.region})]
  fix: [spec.region, 'spec.region or "us-east-1"']
  resource: db

misspelt-field-in-a-branch:
  schemas: true
  spec: {properties: {environment: {type: string}}}
  source: |
    items = [database("db", {if spec.environment == "regulated": encripted = True})]
  fix: [encripted, encrypted]
  resource: db

label-too-long:
  spec: {required: [team], properties: {team: {type: string, pattern: "^[a-z]+$", maxLength: 60}}}
  source: |
    items = [managed("db", {}) | {metadata.labels.owner = "team-${spec.team}"}]
  fix: [team-$, $]
  resource: db

capitals-in-a-name:
  spec: {properties: {class: {type: string, enum: [standard, archive, ColdLine], default: standard}}}
  source: |
    items = [managed("bucket", {}) | {metadata.name = "data-" + spec.class}]
  fix: [spec.class, spec.class.lower()]
  resource: bucket

number-in-a-config-map:
  spec: {properties: {port: {type: integer}}}
  source: |
    items = [{apiVersion = "v1", kind = "ConfigMap", metadata.name = "settings", data.port = spec.port or "80"}]
  fix: ['spec.port or "80"', "str(spec.port or 80)"]
  resource: settings

wrong-type-in-the-xrs-status:
  schemas: true
  status: {properties: {port: {type: string}}}
  source: |
    _port = ocds.db?.Resource?.status?.atProvider?.port
    items = [database("db", {}), {**option("params").dxr, if _port: status.port = _port}]
  fix: [status.port = _port, status.port = str(_port)]

below-the-providers-minimum:
  schemas: true
  spec: {properties: {sizeGB: {type: integer, default: 20}}}
  source: |
    items = [database("db", {storage = spec.sizeGB})]
  fix: [spec.sizeGB, "min(max(spec.sizeGB, 20), 1000)"]
  resource: db
