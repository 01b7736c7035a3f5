apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-kcl
  annotations:
    # For `crossplane render`, which then calls a running `function-kcl --insecure`.
    # `function-kcl render` needs no server.
    render.crossplane.io/runtime: Development
spec:
  package: registry.example.org/function-kcl-py:v0.1.0
---
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-auto-ready
spec:
  package: xpkg.crossplane.io/crossplane-contrib/function-auto-ready:v0.6.0
