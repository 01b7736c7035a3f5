version: 1
xr: xr.yaml
composition: composition.yaml
tests:
- name: the project comes first, then the Application
  rounds:
  - expect:
      resources:
        project:
          metadata: {name: shop, namespace: argocd}
          spec:
            sourceRepos: [https://git.example.org/shop/web.git]
            destinations: [{server: "https://kubernetes.default.svc", namespace: shop-web}]
      absent: [application]
  - expect:
      resources:
        application: {spec: {project: shop, syncPolicy: {automated: {prune: true, selfHeal: true}}}}
      ready: false
  - status:
      application: {health: {status: Healthy}, sync: {status: Synced}}
    expect:
      ready: true

- name: a repository goes only with its last user
  required: applications.yaml
  rounds:
  # Nothing of billing's, and web.git once.
  - expect:
      resources:
        project:
          spec:
            sourceRepos:
            - https://git.example.org/shop/search.git
            - https://git.example.org/shop/web.git
            destinations: [{namespace: shop-search}, {namespace: shop-web}]
  # This Application moves away from web.git, which shop-search still uses.
  - patch: {spec: {source: {repoURL: "https://git.example.org/shop/mono.git"}}}
    expect:
      resources:
        project:
          spec:
            sourceRepos:
            - https://git.example.org/shop/mono.git
            - https://git.example.org/shop/search.git
            - https://git.example.org/shop/web.git
  # shop-search is gone.
  - required: []
    expect:
      resources:
        project:
          spec:
            sourceRepos: [https://git.example.org/shop/mono.git]
            destinations: [{namespace: shop-web}]

- name: the Application's own earlier repository does not linger
  rounds:
  - {}
  - {}
  - patch: {spec: {source: {repoURL: "https://git.example.org/shop/mono.git"}}}
    expect:
      resources:
        project: {spec: {sourceRepos: ["https://git.example.org/shop/mono.git"]}}

- name: a project that is being deleted is refused
  required:
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: shop, namespace: argocd, deletionTimestamp: 2026-01-01T00:00:00Z}
  expect:
    failure: the AppProject shop is being deleted

- name: another product's project is refused
  required:
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: shop, namespace: argocd, labels: {platform.example.org/product: billing}}
  expect:
    failure: the AppProject shop belongs to the product billing
