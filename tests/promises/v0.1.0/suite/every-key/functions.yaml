apiVersion: pkg.crossplane.io/v1
kind: Function
metadata: {name: finish}
spec: {package: registry.example.org/function-auto-ready:v1}
