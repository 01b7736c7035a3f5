apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  # Compositions name the function in functionRef, so keep the name that yours already use.
  name: function-kcl
spec:
  # Where you pushed the package (docs/how-to/install.md).
  package: registry.example.org/function-kcl-py:v0.1.0
  runtimeConfigRef:
    name: function-kcl
