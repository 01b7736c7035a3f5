apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: storages.platform.example.org
spec:
  group: platform.example.org
  scope: Namespaced
  names:
    kind: Storage
    plural: storages
  versions:
    - name: v1alpha1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [region]
              properties:
                region:
                  type: string
                  enum: [north, south]
                versioned:
                  description: Whether to keep earlier versions of each object.
                  type: boolean
                  default: false
            status:
              type: object
              properties:
                url:
                  type: string
