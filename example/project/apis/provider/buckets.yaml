# The provider is made up, so its CRD is kept here and the example runs offline. A real project has no such file:
# its providers' CRDs are pulled from the packages in upbound.yaml.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: buckets.objects.m.example.org
spec:
  group: objects.m.example.org
  names:
    kind: Bucket
    plural: buckets
  scope: Namespaced
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [forProvider]
              properties:
                forProvider:
                  type: object
                  required: [region]
                  properties:
                    region:
                      type: string
                    versioning:
                      type: string
                      enum: [Enabled, Suspended]
                managementPolicies:
                  type: array
                  default: ["*"]
                  items:
                    type: string
            status:
              type: object
              properties:
                atProvider:
                  type: object
                  properties:
                    url:
                      type: string
                conditions:
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
