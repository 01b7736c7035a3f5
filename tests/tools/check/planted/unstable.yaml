clock:
  source: |
    import datetime
    _stamp = datetime.now()
    items = [managed("db", {tags.updated = _stamp})]
  fix: [datetime.now(), "ocds.db?.Resource?.spec?.forProvider?.tags?.updated or datetime.now()"]
  resource: db
  line: datetime.now()

random-password-unless-given:
  spec: {properties: {auth: {type: object, properties: {generate: {type: boolean}}}}}
  source: |
    import crypto
    items = [managed("db", {if spec.auth?.generate: password = crypto.uuid()})]
  fix: [crypto.uuid(), crypto.sha256(oxr.metadata.name)]
  resource: db

random-name:
  source: |
    import crypto
    items = [managed("bucket-" + crypto.uuid()[:8], {})]
  fix: [crypto.uuid(), crypto.md5(oxr.metadata.name)]

counter-in-the-status:
  status: {properties: {revision: {type: integer}}}
  source: |
    items = [managed("db", {}), {**option("params").dxr, status.revision = (oxr.status?.revision or 0) + 1}]
  fix: [(oxr.status?.revision or 0) + 1, oxr.status?.revision or 1]

list-that-grows:
  source: |
    _had = ocds.firewall?.Resource?.spec?.forProvider?.sources or []
    items = [managed("firewall", {sources = _had + ["10.0.0.0/8"]})]
  fix: [_had +, _had or]
  resource: firewall

made-only-while-absent:
  source: |
    items = [managed("db", {}), if "seed" not in ocds: managed("seed", {})]
  fix: ['if "seed" not in ocds: ', ""]
  resource: seed

clock-in-a-rare-branch:
  spec: {required: [purpose], properties: {purpose: {type: string, enum: [production, staging, testing, demo, preview]}}}
  source: |
    import datetime
    items = [managed("db", {if spec.purpose == "preview" and not spec.description: since = int(datetime.ticks())})]
  fix: [int(datetime.ticks()), "ocds.db?.Resource?.spec?.forProvider?.since or int(datetime.ticks())"]
  resource: db

own-version-in-a-tag:
  source: |
    items = [managed("db", {tags.seen = ocds.db?.Resource?.metadata?.resourceVersion or ""})]
  fix: [resourceVersion, uid]
  resource: db

own-version-in-the-status:
  status: {properties: {seen: {type: string}}}
  source: |
    items = [managed("db", {}), {**option("params").dxr, status.seen = oxr.metadata.resourceVersion}]
  fix: [resourceVersion, uid]

password-looked-for-in-string-data:
  source: |
    import base64
    import crypto
    _had = ocds.login?.Resource?.stringData?.password
    _password = base64.decode(_had) if _had else crypto.md5(crypto.uuid())
    items = [{apiVersion = "v1", kind = "Secret", metadata.name = "login", stringData.password = _password}]
  fix: ["?.stringData?.", "?.data?."]
  resource: login
