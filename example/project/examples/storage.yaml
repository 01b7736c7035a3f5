apiVersion: platform.example.org/v1alpha1
kind: Storage
metadata:
  name: photos
  namespace: shop
spec:
  region: north
