apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: stores
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: Store}
  mode: Pipeline
  pipeline:
    - step: resources
      functionRef:
        name: function-kcl
      input:
        apiVersion: krm.kcl.dev/v1alpha1
        kind: KCLInput
        spec:
          autoReady: true
          source: |
            _params = option("params")
            _spec = _params.oxr.spec
            _arn = _params.ocds?.bucket?.Resource?.status?.atProvider?.arn

            items = [
                {
                    apiVersion = "s3.aws.m.upbound.io/v1beta1"
                    kind = "Bucket"
                    metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "bucket"}
                    spec.forProvider = {
                        region = {EU = "eu-north-1", US = "us-east-2"}[_spec.location]
                        tags.team = _spec.team if "team" in _spec else "platform"
                        forceDestroy = not _spec.keep
                    }
                }
                if _arn:
                    {**_params.dxr, status.arn = _arn}
            ]
