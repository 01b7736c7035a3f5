apiVersion: meta.dev.upbound.io/v1alpha1
kind: CompositionTest
metadata:
  name: ready
spec:
  compositionPath: apis/storage/composition.yaml
  xrdPath: apis/storage/definition.yaml
  xrPath: examples/storage.yaml
  observedResources:
    - apiVersion: objects.m.example.org/v1beta1
      kind: Bucket
      metadata:
        name: photos-1
        namespace: shop
        annotations:
          crossplane.io/composition-resource-name: bucket
      status:
        atProvider:
          url: https://shop-photos.example.org
        conditions:
          - type: Ready
            status: "True"
  assertResources:
    - apiVersion: platform.example.org/v1alpha1
      kind: Storage
      metadata:
        name: photos
      status:
        url: https://shop-photos.example.org
        (conditions[?type == 'Ready']):
          - status: "True"
