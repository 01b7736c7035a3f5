release-outlives-its-cluster:
  source: |
    _key = lambda key: str { {metadata.annotations: {"krm.kcl.dev/composition-resource-name" = key}} }
    _config = _key("config") | {
        apiVersion = "helm.m.crossplane.io/v1beta1"
        kind = "ProviderConfig"
        metadata.name = "cluster"
        spec.credentials = {source = "Secret", secretRef = {namespace = "default", name = "kubeconfig", key = "kubeconfig"}}
    }
    _release = _key("release") | {
        apiVersion = "helm.m.crossplane.io/v1beta1"
        kind = "Release"
        spec.forProvider.chart.name = "agent"
        spec.providerConfigRef = {kind = "ProviderConfig", name = "cluster"}
    }
    _usage = _key("usage") | {
        apiVersion = "protection.crossplane.io/v1beta1"
        kind = "Usage"
        spec.of = {apiVersion = "cloud.example.org/v1", kind = "Thing", resourceSelector.matchControllerRef = True}
        spec.by = {apiVersion = "helm.m.crossplane.io/v1beta1", kind = "Release", resourceSelector.matchControllerRef = True}
    }
    _cluster = managed("cluster", {}) | {spec.writeConnectionSecretToRef.name = "kubeconfig"}
    items = [_cluster, marked(_config, True), _release]
  fix: ["_release]", "_release, marked(_usage, True)]"]
  resource: release

credentials-in-a-composed-secret:
  source: |
    _secret = {apiVersion = "v1", kind = "Secret", metadata.name = "login", stringData.token = "t"}
    _config = {
        apiVersion = "cloud.example.org/v1"
        kind = "ProviderConfig"
        metadata.name = "own"
        spec.credentials = {source = "Secret", secretRef = {namespace = "default", name = "login", key = "token"}}
    }
    _user = managed("user", {}) | {spec.providerConfigRef = {kind = "ProviderConfig", name = "own"}}
    items = [_secret, marked(_config, True), _user]
  fix: ["_user]", '_user | {spec.managementPolicies = ["Observe", "Create", "Update"]}]']
  resource: user

usages-in-a-circle:
  source: |
    _named = lambda name: str { managed(name, {}) | {metadata.name = name} }
    _end = lambda name: str { {apiVersion = "cloud.example.org/v1", kind = "Thing", resourceRef.name = name} }
    _usage = lambda by: str, of: str {
        marked({
            apiVersion = "protection.crossplane.io/v1beta1"
            kind = "Usage"
            metadata.name = "${by}-uses-${of}"
            spec = {by = _end(by), of = _end(of)}
        }, True)
    }
    items = [_named("vpc"), _named("db"), _named("app"), _usage("db", "vpc"), _usage("app", "db"), _usage("vpc", "app")]
  fix: ['_usage("vpc", "app")', '_usage("app", "vpc")']

xr-in-use-by-its-own-resource:
  source: |
    _db = {apiVersion = "cloud.example.org/v1", kind = "Thing", resourceRef.name = "db"}
    _xr = {apiVersion = oxr.apiVersion, kind = oxr.kind, resourceRef.name = oxr.metadata.name}
    _usage = {apiVersion = "protection.crossplane.io/v1beta1", kind = "Usage", metadata.name = "usage", spec = {of = _xr, by = _db}}
    items = [managed("db", {}) | {metadata.name = "db"}, marked(_usage, True)]
  fix: ["by = _db", 'reason = "production"']
  resource: usage

finalizer-that-nobody-removes:
  spec: {properties: {backup: {type: boolean}}}
  source: |
    _metadata = {name = "settings", if spec.backup: finalizers = ["example.org/back-up-first"]}
    items = [{apiVersion = "v1", kind = "ConfigMap", metadata = _metadata}]
  fix: ['finalizers = ["example.org/back-up-first"]', 'labels.backup = "true"']
  resource: settings
  line: finalizers
