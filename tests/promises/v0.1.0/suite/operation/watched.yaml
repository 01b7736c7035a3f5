apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-web
  namespace: default
spec:
  template:
    spec:
      containers:
      - name: web
        image: registry.example.org/shop:1.4.2
