optional-object:
  spec: {properties: {backup: {type: object, required: [days], properties: {days: {type: integer}}}}}
  source: |
    items = [managed("db", {retention = spec.backup.days})]
  fix: [spec.backup.days, "spec.backup?.days or 7"]
  line: spec.backup.days

nested-optional:
  spec:
    properties:
      network:
        type: object
        properties:
          cidr: {type: string}
          private:
            type: object
            properties:
              enabled: {type: boolean}
              dns: {type: object, properties: {domain: {type: string}}}
  source: |
    _domain = spec.network.private.dns.domain if spec.network?.private?.enabled else "example.org"
    items = [managed("zone", {domain = _domain})]
  fix: [dns.domain, "dns?.domain"]
  line: _domain =

empty-list:
  spec: {required: [zones], properties: {zones: {type: array, items: {type: string}}}}
  source: |
    items = [managed("disk", {zone = spec.zones[0]})]
  fix: ["spec.zones[0]", 'spec.zones[0] if spec.zones else "us-east-1a"']

long-list:
  spec: {required: [subnets], properties: {subnets: {type: array, items: {type: string}, x-kubernetes-list-type: set}}}
  source: |
    _zones = ["a", "b", "c", "d", "e"]
    items = [managed("routes", {zones = [_zones[i] for i, _ in spec.subnets]})]
  fix: ["_zones[i]", "_zones[i % 5]"]

rare-enum:
  spec:
    required: [site]
    properties:
      site:
        type: string
        enum: [ams, arn, atl, bog, bom, bos, cdg, den, dfw, ewr, eze, fra, gdl, gig, gru, hkg, iad, jnb, lax, lhr, mad,
               mia, nrt, ord, otp, phx, qro, scl, sea, sin]
  source: |
    _continents = {
        europe = ["ams", "arn", "cdg", "fra", "lhr", "mad", "otp"]
        america = ["atl", "bog", "bos", "den", "dfw", "ewr", "eze", "gdl", "gig", "gru", "iad", "lax", "mia", "ord"]
        west = ["phx", "qro", "scl", "sea"]
        asia = ["bom", "hkg", "nrt", "sin"]
    }
    items = [managed("edge", {continent = [name for name, sites in _continents if spec.site in sites][0]})]
  fix: ['west =', 'africa = ["jnb"], west =']

three-conditions:
  spec:
    required: [engine]
    properties:
      engine: {type: string, enum: [postgres, mysql, mariadb, oracle]}
      highlyAvailable: {type: boolean, default: false}
      standby: {type: object, required: [zone], properties: {zone: {type: string}}}
  source: |
    items = [managed("db", {
        engine = spec.engine
        if spec.highlyAvailable and spec.engine == "oracle":
            standbyZone = spec.standby.zone
    })]
  fix: [standby.zone, "standby?.zone"]

least-integer:
  spec: {required: [shards], properties: {shards: {type: integer, minimum: 0, maximum: 64}}}
  source: |
    items = [managed("cache", {slots = 16384 // spec.shards})]
  fix: [// spec.shards, "// (spec.shards or 1)"]

greatest-integer:
  spec: {properties: {sizeGB: {type: integer, minimum: 10, maximum: 4000, default: 20}}}
  source: |
    items = [managed("disk", {class = ["s", "m", "l", "xl"][spec.sizeGB // 1000]})]
  fix: [spec.sizeGB //, (spec.sizeGB - 1) //]

gap-between-ranges:
  spec: {required: [users], properties: {users: {type: integer, minimum: 1, maximum: 10000}}}
  source: |
    _plan = lambda count {
        {name = "small"} if count < 250 else {name = "large"} if count > 250 else None
    }
    items = [managed("licence", {plan = _plan(spec.users).name})]
  fix: [count > 250, count >= 250]

optional-in-entry:
  spec:
    properties:
      users:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [name]
        items: {type: object, required: [name], properties: {name: {type: string}, role: {type: string}}}
  source: |
    items = [managed("user-${each.name}", {role = each.role.upper()}) for each in spec.users or []]
  fix: [each.role.upper, '(each.role or "reader").upper']

cel-allows-either:
  spec:
    x-kubernetes-validations: [{rule: has(self.image) != has(self.git)}]
    properties:
      image: {type: string}
      git: {type: object, required: [url], properties: {url: {type: string}, branch: {type: string}}}
  source: |
    items = [managed("build", {source = spec.image or spec.git.url + "#" + spec.git.branch})]
  fix: [spec.git.branch, '(spec.git.branch or "main")']

no-status-yet:
  source: |
    _host = ocds.db.Resource.status.atProvider.endpoint if "db" in ocds else ""
    items = [managed("db", {}), managed("app", {host = _host})]
  fix: [status.atProvider.endpoint, "status?.atProvider?.endpoint"]
  line: _host =

part-of-a-status:
  schemas: true
  source: |
    _at = ocds.db?.Resource?.status?.atProvider
    items = [database("db", {}), managed("app", {if _at?.id: host = _at.endpoints[0].address})]
  fix: ["if _at?.id", "if _at?.endpoints and _at.endpoints[0].address"]

missing-requirement:
  required: [{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {tier: gold}}]
  source: |
    _asked = option("params").requiredResources
    _tier = _asked.settings[0].Resource.data.tier if _asked and "settings" in _asked else "basic"
    items = [
        {
            apiVersion = "meta.krm.kcl.dev/v1alpha1"
            kind = "RequiredResources"
            requirements.settings = {apiVersion = "v1", kind = "ConfigMap", name = "settings", namespace = "default"}
        }
        managed("db", {tier = _tier})
    ]
  fix: ['_asked and "settings" in _asked', "_asked?.settings"]

after-an-edit:
  spec: {properties: {cache: {type: object, properties: {nodes: {type: integer, default: 1}}}}}
  source: |
    _app = [managed("app", {if "cache" in ocds: cacheNodes = spec.cache.nodes})]
    items = _app + ([managed("cache", {})] if spec.cache else [])
  fix: [spec.cache.nodes, "spec.cache?.nodes"]

other-form-of-a-pattern:
  spec: {properties: {disk: {type: string, pattern: "^[1-9][0-9]*(Gi|Ti)$", default: 20Gi}}}
  source: |
    items = [managed("disk", {sizeGB = float(spec.disk.removesuffix("Gi"))})]
  fix: ['spec.disk.removesuffix("Gi"))', 'spec.disk[:-2]) * (1024 if "T" in spec.disk else 1)']

one-there-before-another:
  source: |
    _both = [ocds[key].Resource.metadata.name for key in ["vpc", "dns"]] if "vpc" in ocds else []
    items = [managed("vpc", {}), managed("dns", {}), managed("link", {names = _both})]
  fix: ['"dns"]] if "vpc" in ocds else []', '"dns"] if key in ocds]']
