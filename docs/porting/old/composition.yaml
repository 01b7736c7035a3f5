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
        name: function-patch-and-transform
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources:
          - name: bucket
            base:
              apiVersion: s3.aws.m.upbound.io/v1beta1
              kind: Bucket
              spec:
                forProvider:
                  tags: {team: platform}
            patches:
              - type: FromCompositeFieldPath
                fromFieldPath: spec.location
                toFieldPath: spec.forProvider.region
                transforms:
                  - type: map
                    map: {EU: eu-north-1, US: us-east-2}
              - type: FromCompositeFieldPath
                fromFieldPath: spec.team
                toFieldPath: spec.forProvider.tags.team
              - type: FromCompositeFieldPath
                fromFieldPath: spec.keep
                toFieldPath: spec.forProvider.forceDestroy
                transforms:
                  - type: convert
                    convert: {toType: string}
                  - type: map
                    map: {"true": false, "false": true}
              - type: ToCompositeFieldPath
                fromFieldPath: status.atProvider.arn
                toFieldPath: status.arn
