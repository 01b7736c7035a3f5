while-ready:
  source: |
    items = [
        managed("network", {})
        if ready("network"):
            managed("db", {})
    ]
  fix: ['if ready("network")', 'if ready("network") or "db" in ocds']
  resource: db
  line: if ready("network")

while-it-has-an-id:
  source: |
    _id = ocds.vpc?.Resource?.status?.atProvider?.id
    _subnets = [managed("subnet", {vpcId = _id})] if _id else []
    items = [managed("vpc", {})] + _subnets
  fix: ["atProvider?.id", "atProvider?.id or ocds.subnet?.Resource?.spec?.forProvider?.vpcId"]
  resource: subnet
  line: _subnets =

end-of-a-chain:
  source: |
    items = [
        managed("a", {})
        if ready("a") or "b" in ocds: managed("b", {})
        if ready("b") or "c" in ocds: managed("c", {})
        if ready("c") or "d" in ocds: managed("d", {})
        if ready("d") or "d" in ocds and ready("a"): managed("e", {})
    ]
  fix: ['"d" in ocds and ready("a")', '"e" in ocds']
  resource: e

only-for-a-rare-xr:
  spec:
    required: [tier]
    properties:
      tier: {type: string, enum: [free, hobby, team, business, enterprise, government]}
      audit: {type: object, properties: {enabled: {type: boolean}}}
  source: |
    items = [
        managed("bucket", {})
        if spec.tier == "government" and spec.audit?.enabled and ready("bucket"):
            managed("trail", {})
    ]
  fix: ['ready("bucket")', '(ready("bucket") or "trail" in ocds)']
  resource: trail

state-from-a-schema:
  schemas: true
  source: |
    items = [
        database("db", {})
        if ocds.db?.Resource?.status?.atProvider?.state in ["Serving", "BackingUp"]:
            managed("replica", {})
    ]
  fix: ['"BackingUp"]', '"BackingUp"] or "replica" in ocds']
  resource: replica

one-for-each-in-a-status:
  source: |
    _ids = ocds.vpc?.Resource?.status?.atProvider?.subnetIds or []
    items = [managed("vpc", {})] + [managed("route-${id}", {}) for id in _ids]
  fix: ["or []", 'or [key[6:] for key in ocds if key.startswith("route-")]']

through-the-xrs-status:
  status: {properties: {arn: {type: string}}}
  source: |
    items = [
        managed("key", {})
        {**option("params").dxr, status.arn = ocds.key?.Resource?.status?.atProvider?.arn or Undefined}
        if oxr.status?.arn:
            managed("vault", {})
    ]
  fix: ["if oxr.status?.arn", 'if oxr.status?.arn or "vault" in ocds']
  resource: vault

ready-replicas:
  source: |
    _labels = {app = "web"}
    _web = {
        apiVersion = "apps/v1"
        kind = "Deployment"
        metadata.name = "web"
        spec.selector.matchLabels = _labels
        spec.template = {metadata.labels = _labels, spec.containers = [{name = "web", image = "nginx"}]}
    }
    _up = (ocds.web?.Resource?.status?.readyReplicas or 0) > 0
    items = [_web, managed("dns", {})] if _up else [_web]
  fix: ["if _up", 'if _up or "dns" in ocds']
  resource: dns

one-ready-and-one-not:
  source: |
    items = [
        managed("blue", {})
        managed("green", {})
        if ready("blue") == ready("green"):
            managed("balancer", {})
    ]
  fix: ['== ready("green")', '== ready("green") or "balancer" in ocds']
  resource: balancer

in-a-rare-state:
  schemas: true
  source: |
    items = [
        database("db", {})
        if ocds.db?.Resource?.status?.atProvider?.state != "BackingUp":
            managed("replica", {})
    ]
  fix: ['"BackingUp"', '"BackingUp" or "replica" in ocds']
  resource: replica
