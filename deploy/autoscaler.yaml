# Optional. It needs metrics-server, and a cluster that serves MutatingAdmissionPolicy (docs/how-to/install.md).
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: function-kcl
  namespace: crossplane-system
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    # The Deployment is named after the Function's revision, so fill this in again after each upgrade.
    name: REVISION
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          # Half of a pod's two CPUs.
          type: AverageValue
          averageValue: "1"
  behavior:
    # A new pod compiles every program again, so keep those that already have.
    scaleDown:
      stabilizationWindowSeconds: 900
---
# Crossplane writes spec.replicas back whenever the Deployment changes, which would undo the autoscaler's work.
# This keeps the current number through such updates. Scaling goes through deployments/scale, which is not matched.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: function-kcl-keep-replicas
spec:
  matchConstraints:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: crossplane-system
    objectSelector:
      matchLabels:
        app.kubernetes.io/name: function-kcl
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments]
        operations: [UPDATE]
  failurePolicy: Ignore
  reinvocationPolicy: Never
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: '[JSONPatch{op: "add", path: "/spec/replicas", value: oldObject.spec.replicas}]'
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: function-kcl-keep-replicas
spec:
  policyName: function-kcl-keep-replicas
