apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-kcl-py
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Composes resources with KCL. A drop-in for function-kcl.
    meta.crossplane.io/readme: |
      Runs [KCL](https://kcl-lang.io) programs as a step of a Composition or an Operation. It reads
      function-kcl's `KCLInput`, so existing Compositions need no change. Each program is compiled
      once and runs in a confined process, within limits of time and memory.
spec:
  capabilities:
    - composition
    - operation
