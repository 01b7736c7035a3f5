# What kube-controller-manager 1.34 wrote, without times, messages and most of the spec. Pods' statuses were set by a script.
healthy:
  free PersistentVolume:
    {apiVersion: v1, kind: PersistentVolume, status: {phase: Available, lastPhaseTransitionTime: '2026-12-27T07:43:59Z'}}
  Deployment with no pods:
    {apiVersion: apps/v1, kind: Deployment, metadata: {generation: 1}, spec: {replicas: 0}, status: {observedGeneration: 1, conditions: [{type: Available, status: 'True', reason: MinimumReplicasAvailable}, {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}]}}
  StatefulSet with no pods:
    {apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 1}, spec: {replicas: 0}, status: {observedGeneration: 1, replicas: 0, currentRevision: zero-f767df457, updateRevision: zero-f767df457, availableReplicas: 0}}
  ReplicaSet with no pods:
    {apiVersion: apps/v1, kind: ReplicaSet, metadata: {generation: 1}, spec: {replicas: 0}, status: {replicas: 0, observedGeneration: 1}}
  DaemonSet with no pods:
    {apiVersion: apps/v1, kind: DaemonSet, metadata: {generation: 1}, status: {currentNumberScheduled: 0, numberMisscheduled: 0, desiredNumberScheduled: 0, numberReady: 0, observedGeneration: 1}}
  Deployment whose pods are ready:
    {apiVersion: apps/v1, kind: Deployment, metadata: {generation: 1}, spec: {replicas: 1}, status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: 'True', reason: MinimumReplicasAvailable}, {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}]}}
  StatefulSet whose pods are ready:
    {apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 1}, spec: {replicas: 2}, status: {observedGeneration: 1, replicas: 2, readyReplicas: 2, currentReplicas: 2, updatedReplicas: 2, currentRevision: sts-75f4b9d4f5, updateRevision: sts-75f4b9d4f5, availableReplicas: 2}}
  DaemonSet whose pods are ready:
    {apiVersion: apps/v1, kind: DaemonSet, metadata: {generation: 1}, status: {currentNumberScheduled: 1, numberMisscheduled: 0, desiredNumberScheduled: 1, numberReady: 1, observedGeneration: 1, updatedNumberScheduled: 1, numberAvailable: 1}}
  ReplicaSet whose pods are ready:
    {apiVersion: apps/v1, kind: ReplicaSet, metadata: {generation: 1}, spec: {replicas: 2}, status: {replicas: 2, fullyLabeledReplicas: 2, readyReplicas: 2, availableReplicas: 2, observedGeneration: 1}}
  ReplicationController whose pods are ready:
    {apiVersion: v1, kind: ReplicationController, metadata: {generation: 1}, spec: {replicas: 1}, status: {replicas: 1, fullyLabeledReplicas: 1, readyReplicas: 1, availableReplicas: 1, observedGeneration: 1}}
  Job whose pods are done:
    {apiVersion: batch/v1, kind: Job, metadata: {generation: 1}, spec: {suspend: false}, status: {conditions: [{type: SuccessCriteriaMet, status: 'True', reason: CompletionsReached}, {type: Complete, status: 'True', reason: CompletionsReached}], succeeded: 1, terminating: 0, ready: 0}}
  bound claim:
    {apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Bound, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}}
  autoscaling/v2 autoscaler whose target is at zero:
    {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, status: {desiredReplicas: 0, currentMetrics: null, conditions: [{type: AbleToScale, status: 'True', reason: SucceededGetScale}, {type: ScalingActive, status: 'False', reason: ScalingDisabled}]}}
  autoscaling/v1 autoscaler whose target is at zero:
    {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {annotations: {autoscaling.alpha.kubernetes.io/conditions: '[{"type": "AbleToScale", "status": "True", "reason": "SucceededGetScale"}, {"type": "ScalingActive", "status": "False", "reason": "ScalingDisabled"}]'}}, status: {currentReplicas: 0, desiredReplicas: 0}}
  StatefulSet with ondelete just after a change:
    {apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 2}, spec: {replicas: 1, updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2, replicas: 1, readyReplicas: 1, currentReplicas: 1, currentRevision: sts-ondelete-7675877594, updateRevision: sts-ondelete-54d87d9578, availableReplicas: 1}}
  DaemonSet with ondelete just after a change:
    {apiVersion: apps/v1, kind: DaemonSet, metadata: {generation: 2}, spec: {updateStrategy: {type: OnDelete}}, status: {currentNumberScheduled: 1, numberMisscheduled: 0, desiredNumberScheduled: 1, numberReady: 1, observedGeneration: 2, numberAvailable: 1}}
  Deployment that has rolled out:
    {apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {replicas: 1}, status: {observedGeneration: 2, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: 'True', reason: MinimumReplicasAvailable}, {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}]}}
  StatefulSet that has rolled out:
    {apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 2}, spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 2, readyReplicas: 2, currentReplicas: 2, updatedReplicas: 2, currentRevision: sts-5777c8bd7, updateRevision: sts-5777c8bd7, availableReplicas: 2}}
  DaemonSet that has rolled out:
    {apiVersion: apps/v1, kind: DaemonSet, metadata: {generation: 2}, status: {currentNumberScheduled: 1, numberMisscheduled: 0, desiredNumberScheduled: 1, numberReady: 1, observedGeneration: 2, updatedNumberScheduled: 1, numberAvailable: 1}}
  StatefulSet with partition that has rolled out:
    {apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 2}, spec: {replicas: 2, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}}, status: {observedGeneration: 2, replicas: 2, readyReplicas: 2, currentReplicas: 1, updatedReplicas: 1, currentRevision: sts-partition-7d48d6ccb4, updateRevision: sts-partition-6d5548fd68, availableReplicas: 2}}
  CronJob whose last run succeeded:
    {apiVersion: batch/v1, kind: CronJob, metadata: {generation: 1}, spec: {suspend: false}, status: {active: [{kind: Job, namespace: default, name: cron-29972625, uid: ede919a0-c0f4-4dcb-8c15-d4fd871a586a, apiVersion: batch/v1, resourceVersion: '557'}], lastScheduleTime: '2026-12-27T07:45:00Z', lastSuccessfulTime: '2026-12-27T07:44:30Z'}}
unhealthy:
  CronJob that has not run yet:
    {apiVersion: batch/v1, kind: CronJob, metadata: {generation: 1}, spec: {suspend: false}, status: {}}
  claim that nothing fits:
    {apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Pending}}
  Deployment whose pods are pending:
    {apiVersion: apps/v1, kind: Deployment, metadata: {generation: 1}, spec: {replicas: 1}, status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, unavailableReplicas: 1, conditions: [{type: Available, status: 'False', reason: MinimumReplicasUnavailable}, {type: Progressing, status: 'True', reason: ReplicaSetUpdated}]}}
  StatefulSet whose pods are pending:
    {apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 1}, spec: {replicas: 2}, status: {observedGeneration: 1, replicas: 1, currentReplicas: 1, updatedReplicas: 1, currentRevision: sts-75f4b9d4f5, updateRevision: sts-75f4b9d4f5, availableReplicas: 0}}
  DaemonSet whose pods are pending:
    {apiVersion: apps/v1, kind: DaemonSet, metadata: {generation: 1}, status: {currentNumberScheduled: 1, numberMisscheduled: 0, desiredNumberScheduled: 1, numberReady: 0, observedGeneration: 1, updatedNumberScheduled: 1, numberUnavailable: 1}}
  ReplicaSet whose pods are pending:
    {apiVersion: apps/v1, kind: ReplicaSet, metadata: {generation: 1}, spec: {replicas: 2}, status: {replicas: 2, fullyLabeledReplicas: 2, observedGeneration: 1}}
  ReplicationController whose pods are pending:
    {apiVersion: v1, kind: ReplicationController, metadata: {generation: 1}, spec: {replicas: 1}, status: {replicas: 1, fullyLabeledReplicas: 1, observedGeneration: 1}}
  Job whose pods are pending:
    {apiVersion: batch/v1, kind: Job, metadata: {generation: 1}, spec: {suspend: false}, status: {active: 1, terminating: 0, ready: 0}}
  StatefulSet within minReadySeconds:
    {apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 1}, spec: {replicas: 1}, status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, currentReplicas: 1, updatedReplicas: 1, currentRevision: slow-6888f6f6bb, updateRevision: slow-6888f6f6bb, availableReplicas: 0}}
  Deployment within minReadySeconds:
    {apiVersion: apps/v1, kind: Deployment, metadata: {generation: 1}, spec: {replicas: 1}, status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, unavailableReplicas: 1, conditions: [{type: Available, status: 'False', reason: MinimumReplicasUnavailable}, {type: Progressing, status: 'True', reason: ReplicaSetUpdated}]}}
  failed Job:
    {apiVersion: batch/v1, kind: Job, metadata: {generation: 1}, spec: {suspend: false}, status: {conditions: [{type: FailureTarget, status: 'True', reason: BackoffLimitExceeded}, {type: Failed, status: 'True', reason: BackoffLimitExceeded}], failed: 1, terminating: 0, ready: 0}}
  suspended Job:
    {apiVersion: batch/v1, kind: Job, metadata: {generation: 1}, spec: {suspend: true}, status: {conditions: [{type: Suspended, status: 'True', reason: JobSuspended}], terminating: 0, ready: 0}}
  autoscaling/v2 autoscaler whose target is missing:
    {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, status: {desiredReplicas: 0, currentMetrics: null, conditions: [{type: AbleToScale, status: 'False', reason: FailedGetScale}]}}
  autoscaling/v2 autoscaler without metrics:
    {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, status: {currentReplicas: 1, desiredReplicas: 0, currentMetrics: [{type: ''}], conditions: [{type: AbleToScale, status: 'True', reason: SucceededGetScale}, {type: ScalingActive, status: 'False', reason: FailedGetResourceMetric}]}}
  autoscaling/v1 autoscaler whose target is missing:
    {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {annotations: {autoscaling.alpha.kubernetes.io/conditions: '[{"type": "AbleToScale", "status": "False", "reason": "FailedGetScale"}]'}}, status: {currentReplicas: 0, desiredReplicas: 0}}
  autoscaling/v1 autoscaler without metrics:
    {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {annotations: {autoscaling.alpha.kubernetes.io/conditions: '[{"type": "AbleToScale", "status": "True", "reason": "SucceededGetScale"}, {"type": "ScalingActive", "status": "False", "reason": "FailedGetResourceMetric"}]'}}, status: {currentReplicas: 1, desiredReplicas: 0}}
  Deployment just after a change:
    {apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {replicas: 1}, status: {observedGeneration: 2, replicas: 2, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, unavailableReplicas: 1, conditions: [{type: Available, status: 'True', reason: MinimumReplicasAvailable}, {type: Progressing, status: 'True', reason: ReplicaSetUpdated}]}}
  StatefulSet just after a change:
    {apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 2}, spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 2, readyReplicas: 1, currentReplicas: 1, updatedReplicas: 1, currentRevision: sts-75f4b9d4f5, updateRevision: sts-5777c8bd7, availableReplicas: 1}}
  DaemonSet just after a change:
    {apiVersion: apps/v1, kind: DaemonSet, metadata: {generation: 2}, status: {currentNumberScheduled: 1, numberMisscheduled: 0, desiredNumberScheduled: 1, numberReady: 0, observedGeneration: 2, updatedNumberScheduled: 1, numberUnavailable: 1}}
  StatefulSet with partition just after a change:
    {apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 2}, spec: {replicas: 2, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}}, status: {observedGeneration: 2, replicas: 2, readyReplicas: 1, currentReplicas: 1, updatedReplicas: 1, currentRevision: sts-partition-7d48d6ccb4, updateRevision: sts-partition-6d5548fd68, availableReplicas: 1}}
