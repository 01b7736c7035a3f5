apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: apps.platform.example.org
spec:
  scope: Namespaced
  group: platform.example.org
  names:
    kind: App
    plural: apps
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
            required: [image]
            properties:
              image:
                type: string
              replicas:
                description: How many pods the app starts with. After that, whoever scales it decides.
                type: integer
                minimum: 1
                default: 2
              config:
                description: The app's environment variables.
                type: object
                additionalProperties:
                  type: string
              database:
                type: object
                required: [passwordSecret]
                properties:
                  passwordSecret:
                    description: A Secret with the key password.
                    type: string
                  size:
                    type: string
                    default: 1Gi
                    x-kubernetes-validations:
                    - {rule: self == oldSelf, message: a StatefulSet's storage cannot change}
          status:
            type: object
            properties:
              url:
                type: string
