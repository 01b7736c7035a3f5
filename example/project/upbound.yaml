apiVersion: meta.dev.upbound.io/v2alpha1
kind: Project
metadata:
  name: storage
spec:
  repository: registry.example/acme/storage
  dependsOn:
    - apiVersion: pkg.crossplane.io/v1
      kind: Provider
      package: registry.example/acme/provider-objects
      version: v1
