# An Argo CD Application, and its product's AppProject. The project allows what this Application and the product's
# other Applications use, so a repository or destination goes only with its last user.
# A resource has one controller, so make one Delivery for each product.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: argocd
spec:
  compositeTypeRef:
    apiVersion: platform.example.org/v1alpha1
    kind: Delivery
  mode: Pipeline
  pipeline:
  - step: argocd
    functionRef:
      name: function-kcl
    input:
      apiVersion: krm.kcl.dev/v1alpha1
      kind: KCLInput
      spec:
        autoReady: true
        source: |
          params = option("params")
          oxr = params.oxr
          product = oxr.spec.product

          ARGO = "argoproj.io/v1alpha1"
          NAMESPACE = "argocd"
          LABEL = "platform.example.org/product"

          # Crossplane calls again with the answers. Until then, both lists below are empty.
          requirements = {
              apiVersion = "meta.krm.kcl.dev/v1alpha1"
              kind = "RequiredResources"
              requirements.project = {apiVersion = ARGO, kind = "AppProject", namespace = NAMESPACE, name = product}
              requirements.applications = {
                  apiVersion = ARGO
                  kind = "Application"
                  namespace = NAMESPACE
                  matchLabels = {"${LABEL}" = product}
              }
          }
          projects = [found.Resource for found in params.requiredResources?.project or []]
          applications = [found.Resource for found in params.requiredResources?.applications or []]

          existing = projects[0].metadata if projects else {}
          owner = existing.labels?[LABEL] or product
          assert not existing.deletionTimestamp, "the AppProject ${product} is being deleted"
          assert owner == product, "the AppProject ${product} belongs to the product ${owner}"

          # Our own Application counts as the XR wants it, not as it was. One that is being deleted still counts,
          # because Argo CD removes only what the project allows.
          users = [oxr.spec] + [app.spec for app in applications if app.metadata.name != oxr.metadata.name]
          repositories = {source.repoURL = True for user in users for source in user.sources or [user.source]}
          places = {
              "${user.destination.server or user.destination.name} ${user.destination.namespace}" = user.destination
              for user in users
          }

          project = {
              apiVersion = ARGO
              kind = "AppProject"
              metadata = {
                  name = product
                  namespace = NAMESPACE
                  labels = {"${LABEL}" = product}
                  annotations = {"krm.kcl.dev/composition-resource-name" = "project"}
              }
              spec.sourceRepos = sorted([url for url in repositories])
              spec.destinations = [places[place] for place in sorted([key for key in places])]
          }

          application = {
              apiVersion = ARGO
              kind = "Application"
              metadata = {
                  name = oxr.metadata.name
                  namespace = NAMESPACE
                  labels = {"${LABEL}" = product}
                  annotations = {
                      "krm.kcl.dev/composition-resource-name" = "application"
                      "krm.kcl.dev/depends-on" = "project"
                      "krm.kcl.dev/ready-when" = "status.health.status == 'Healthy' && status.sync.status == 'Synced'"
                  }
              }
              spec = {
                  project = product
                  source = oxr.spec.source
                  destination = oxr.spec.destination
                  syncPolicy.automated = {prune = True, selfHeal = True}
              }
          }

          items = [requirements, project, application]
