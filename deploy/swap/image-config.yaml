# Runs this function wherever function-kcl is installed. Functions and Configurations stay as they are, because
# Crossplane resolves dependencies by the package's original name (docs/how-to/leave-function-kcl.md).
#
# This one ties the DeploymentRuntimeConfig to our image, so that neither function ever starts with the other's
# settings. Leave it in place when you go back.
apiVersion: pkg.crossplane.io/v1beta1
kind: ImageConfig
metadata:
  name: function-kcl-runtime
spec:
  matchImages:
    # Where you pushed the package (docs/how-to/install.md), up to the tag.
    - prefix: "registry.example.org/function-kcl-py:"
  runtime:
    configRef:
      name: function-kcl-swap
---
# This one is the swap. Delete it to go back.
apiVersion: pkg.crossplane.io/v1beta1
kind: ImageConfig
metadata:
  name: function-kcl-swap
spec:
  matchImages:
    # The whole of your Function's spec.package, with its tag or digest.
    - prefix: xpkg.crossplane.io/crossplane-contrib/function-kcl:v0.12.2
  rewriteImage:
    prefix: registry.example.org/function-kcl-py:v0.1.0
