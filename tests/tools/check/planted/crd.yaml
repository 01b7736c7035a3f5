apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.sql.example.org}
spec:
  group: sql.example.org
  scope: Namespaced
  names: {kind: Database, plural: databases}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              forProvider:
                type: object
                required: [region]
                properties:
                  region: {type: string}
                  engine: {type: string, enum: [postgres, mysql]}
                  storage: {type: integer, minimum: 20, maximum: 1000}
                  encrypted: {type: boolean}
          status:
            type: object
            properties:
              atProvider:
                type: object
                properties:
                  id: {type: string}
                  port: {type: integer}
                  state: {type: string, enum: [Creating, Serving, BackingUp, Failed]}
                  endpoints: {type: array, items: {type: object, properties: {address: {type: string}}}}
              conditions:
                type: array
                items: {type: object, x-kubernetes-preserve-unknown-fields: true}
