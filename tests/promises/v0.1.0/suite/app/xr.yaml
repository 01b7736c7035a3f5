apiVersion: platform.example.org/v1alpha1
kind: App
metadata:
  name: shop
  namespace: default
spec:
  image: registry.example.org/shop:1.4.2
  config:
    LOG_LEVEL: info
  database:
    passwordSecret: shop-db
