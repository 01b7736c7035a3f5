key-by-position:
  spec: &zones {required: [zones], properties: {zones: {type: array, items: {type: string}, x-kubernetes-list-type: set}}}
  source: |
    items = [managed("subnet-${i}", {zone = zone}) for i, zone in spec.zones]
  fix: ["${i}", "${zone}"]
  line: subnet-

name-by-position:
  spec: *zones
  source: |
    items = [managed(zone, {}) | {metadata.name = "subnet-${i}"} for i, zone in spec.zones]
  fix: ["${i}", "${zone}"]

key-from-the-first-entry:
  spec: *zones
  source: |
    items = [managed("gateway-${spec.zones[0]}", {})] if spec.zones else []
  fix: ["spec.zones[0]", "sorted(spec.zones)[0]"]

position-in-a-nested-list:
  spec:
    properties:
      firewall:
        type: object
        properties:
          rules:
            type: array
            x-kubernetes-list-type: map
            x-kubernetes-list-map-keys: [port]
            items: {type: object, required: [port], properties: {port: {type: integer}, cidr: {type: string}}}
  source: |
    items = [managed("rule-{}".format(i + 1), {port = rule.port}) for i, rule in spec.firewall?.rules or []]
  fix: [i + 1, rule.port]

name-from-a-status:
  source: |
    _id = ocds.vpc?.Resource?.status?.atProvider?.id or "pending"
    items = [managed("vpc", {}), managed("logs", {}) | {metadata.name = "logs-${_id}"}]
  fix: ["${_id}", "${oxr.metadata.name}"]
  resource: logs

key-from-a-status:
  source: |
    _id = ocds.vpc?.Resource?.status?.atProvider?.id or "pending"
    items = [managed("vpc", {}), managed("logs-${_id}", {})]
  fix: ["-${_id}", ""]

external-name-from-a-status:
  source: |
    _account = ocds.role?.Resource?.status?.atProvider?.accountId or "shared"
    items = [
        managed("role", {})
        managed("bucket", {}) | {
            metadata.annotations: {"crossplane.io/external-name" = "state-${_account}"}
        }
    ]
  fix: ["${_account}", "${oxr.metadata.name}"]
  resource: bucket
  line: external-name

external-name-by-order:
  spec: *zones
  source: |
    _name = "-".join(["pool"] + spec.zones)
    items = [managed("pool", {}) | {metadata.annotations: {"crossplane.io/external-name" = _name}}]
  fix: [+ spec.zones, + sorted(spec.zones)]
  resource: pool
