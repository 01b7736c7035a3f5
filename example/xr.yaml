apiVersion: platform.example.org/v1alpha1
kind: Network
metadata:
  name: shop
  namespace: team-a
spec:
  region: eu-west-1
  cidrPrefix: "10.20"
  zones: [a, b]
  public: true
