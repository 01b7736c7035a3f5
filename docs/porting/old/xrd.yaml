apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: stores.example.org
spec:
  group: example.org
  names: {kind: Store, plural: stores}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [location]
              properties:
                location: {type: string, enum: [EU, US]}
                team: {type: string}
                keep: {type: boolean, default: false}
            status:
              type: object
              properties:
                arn: {type: string}
