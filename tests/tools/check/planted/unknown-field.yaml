misspelt:
  schemas: true
  source: |
    _port = ocds.db?.Resource?.status?.atProvider?.prot
    items = [database("db", {}), managed("app", {port = _port or 5432})]
  fix: [prot, port]
  resource: db
  line: _port =

outside-at-provider:
  schemas: true
  source: |
    items = [database("db", {}), managed("app", {db = ocds.db?.Resource?.status?.id or ""})]
  fix: ["status?.id", "status?.atProvider?.id"]
  resource: db

in-a-list:
  schemas: true
  source: |
    _endpoints = ocds.db?.Resource?.status?.atProvider?.endpoints or []
    items = [database("db", {}), managed("app", {hosts = [each.host for each in _endpoints if each.host]})]
  fix: [each.host, each.address]
  resource: db

through-a-helper-and-a-computed-key:
  schemas: true
  source: |
    _at = lambda name: str { ocds["${oxr.metadata.name}-${name}"]?.Resource?.status?.atProvider or {} }
    _settings = {apiVersion = "v1", kind = "ConfigMap", metadata.name = "settings", data.id = _at("db").identifier or ""}
    items = [database("${oxr.metadata.name}-db", {}), _settings]
  fix: [.identifier, .id]
  resource: demo-db

of-one-of-kubernetes-kinds:
  source: |
    _service = {apiVersion = "v1", kind = "Service", metadata.name = "web", spec = {type = "LoadBalancer", ports = [{port = 80}]}}
    _ingress = ocds.web?.Resource?.status?.loadBalancer?.ingress
    items = [_service, managed("dns", {if _ingress: target = _ingress[0].hostName or "pending"})]
  fix: [hostName, hostname]
  resource: web

of-the-xr:
  status: {properties: {endpoint: {type: string}}}
  source: |
    items = [managed("app", {url = oxr.status?.endpiont or "pending"})]
  fix: [endpiont, endpoint]
  line: endpiont
