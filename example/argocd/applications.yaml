# Applications that were made some other way.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop-search
  namespace: argocd
  labels:
    platform.example.org/product: shop
spec:
  project: shop
  sources:
  - repoURL: https://git.example.org/shop/search.git
    path: deploy
  - repoURL: https://git.example.org/shop/web.git
    path: search-config
  destination:
    server: https://kubernetes.default.svc
    namespace: shop-search
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: billing-api
  namespace: argocd
  labels:
    platform.example.org/product: billing
spec:
  project: billing
  source:
    repoURL: https://git.example.org/billing/api.git
    path: deploy
  destination:
    server: https://kubernetes.default.svc
    namespace: billing
