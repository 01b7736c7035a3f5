apiVersion: platform.example.org/v1alpha1
kind: Delivery
metadata:
  name: shop-web
spec:
  product: shop
  source:
    repoURL: https://git.example.org/shop/web.git
    path: deploy
    targetRevision: main
  destination:
    server: https://kubernetes.default.svc
    namespace: shop-web
