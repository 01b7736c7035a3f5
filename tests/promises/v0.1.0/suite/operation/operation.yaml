# An Operation: whenever a Deployment changes, label it with its image's tag.
apiVersion: ops.crossplane.io/v1alpha1
kind: WatchOperation
metadata:
  name: label-version
spec:
  watch:
    apiVersion: apps/v1
    kind: Deployment
  operationTemplate:
    spec:
      mode: Pipeline
      pipeline:
      - step: label
        functionRef:
          name: function-kcl
        input:
          apiVersion: krm.kcl.dev/v1alpha1
          kind: KCLInput
          spec:
            source: |
              watched = option("params").requiredResources["ops.crossplane.io/watched-resource"][0].Resource
              version = watched.spec.template.spec.containers[0].image.split(":")[-1]
              items = [
                  {
                      apiVersion = watched.apiVersion
                      kind = watched.kind
                      metadata.name = watched.metadata.name
                      metadata.namespace = watched.metadata.namespace
                      metadata.labels = {"app.kubernetes.io/version" = version}
                  }
                  {apiVersion = "meta.krm.kcl.dev/v1alpha1", kind = "Output", data.labelled = version}
              ]
