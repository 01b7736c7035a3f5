# ../runtime-config.yaml for the swap from function-kcl. It differs only in its name and in FUNCTION_KCL_LIKE.
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: function-kcl-swap
spec:
  deploymentTemplate:
    metadata:
      # No name: each revision of the package needs a Deployment of its own, since a selector cannot change.
      labels:
        app.kubernetes.io/name: function-kcl
    spec:
      replicas: 2
      selector: {}
      template:
        metadata:
          labels:
            app.kubernetes.io/name: function-kcl
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "8080"
        spec:
          automountServiceAccountToken: false
          # Longer than --shutdown-grace.
          terminationGracePeriodSeconds: 35
          securityContext:
            runAsNonRoot: true
            runAsUser: 2000
            runAsGroup: 2000
            seccompProfile:
              type: RuntimeDefault
          topologySpreadConstraints:
            - topologyKey: kubernetes.io/hostname
              maxSkew: 1
              whenUnsatisfiable: ScheduleAnyway
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: function-kcl
          containers:
            - name: package-runtime
              args:
                - --cache-dir=/tmp/packages
              env:
                # The function-kcl release that you are leaving; see docs/how-to/leave-function-kcl.md.
                - name: FUNCTION_KCL_LIKE
                  value: "0.12.2"
              # The number of workers follows the CPU limit, and what a program may take follows the memory limit. The
              # memory request holds about 80 programs (docs/reference/server.md).
              resources:
                requests:
                  cpu: 500m
                  memory: 1Gi
                limits:
                  cpu: "2"
                  memory: 6Gi
              # Kubernetes' gRPC probes cannot present a client certificate, so these use the metrics port.
              startupProbe:
                httpGet: {path: /readyz, port: metrics}
                periodSeconds: 1
                failureThreshold: 60
              readinessProbe:
                httpGet: {path: /readyz, port: metrics}
                periodSeconds: 5
                timeoutSeconds: 5
              livenessProbe:
                httpGet: {path: /healthz, port: metrics}
                periodSeconds: 20
                timeoutSeconds: 10
              securityContext:
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - name: tmp
                  mountPath: /tmp
          volumes:
            # Inline programs, and fetched packages up to --cache-dir-size.
            - name: tmp
              emptyDir:
                sizeLimit: 3Gi
