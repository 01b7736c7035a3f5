apiVersion: platform.example.org/v1alpha1
kind: Storage
metadata:
  name: photos
  namespace: team-a
spec:
  region: eu-west-1
