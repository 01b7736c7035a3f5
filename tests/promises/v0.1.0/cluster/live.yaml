apiVersion: v1
kind: ConfigMap
metadata:
  name: dropped
  namespace: released
  uid: 4600b3f1-f292-42b7-be03-a0ca0ecea45e
  resourceVersion: '202'
  creationTimestamp: '2026-12-27T07:42:11Z'
  annotations:
    cluster.krm.kcl.dev/object: ConfigMap/released/dropped
    cluster.krm.kcl.dev/owner: released/Shop/EU
  managedFields:
  - manager: function-kcl
    operation: Apply
    apiVersion: v1
    time: '2026-12-27T07:42:11Z'
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:a: {}
        f:b: {}
      f:metadata:
        f:annotations:
          f:cluster.krm.kcl.dev/object: {}
          f:cluster.krm.kcl.dev/owner: {}
data:
  a: '1'
  b: '2'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: function-kcl-shop-eu-cf3a953bb4
  namespace: released
  uid: 6478ed78-6120-48f2-b5e8-116595b807b0
  resourceVersion: '200'
  creationTimestamp: '2026-12-27T07:42:11Z'
  labels:
    cluster.krm.kcl.dev/inventory: 'true'
  managedFields:
  - manager: function-kcl
    operation: Update
    apiVersion: v1
    time: '2026-12-27T07:42:11Z'
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:format: {}
        f:objects: {}
        f:owner: {}
      f:metadata:
        f:labels:
          .: {}
          f:cluster.krm.kcl.dev/inventory: {}
data:
  format: '1'
  objects: '["v1", "ConfigMap", "released", "kept"]

    ["v1", "ConfigMap", "released", "dropped"]'
  owner: Shop/EU
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: function-kcl-xbucket-example-org-my-bucket-c514f21899
  namespace: released
  uid: 0c811574-92a8-4c5e-acc5-d048fed03076
  resourceVersion: '203'
  creationTimestamp: '2026-12-27T07:42:14Z'
  labels:
    cluster.krm.kcl.dev/inventory: 'true'
  managedFields:
  - manager: function-kcl
    operation: Update
    apiVersion: v1
    time: '2026-12-27T07:42:14Z'
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:format: {}
        f:objects: {}
        f:owner: {}
        f:status: {}
      f:metadata:
        f:labels:
          .: {}
          f:cluster.krm.kcl.dev/inventory: {}
data:
  format: '1'
  objects: '["v1", "ConfigMap", "released", "my-bucket-cc6be0aa52a4"]'
  owner: XBucket.example.org/my-bucket
  status: '{"conditions": [{"lastTransitionTime": "2024-01-01T00:00:00Z", "reason":
    "WatchCircuitClosed", "status": "True", "type": "Responsive"}, {"lastTransitionTime":
    "2024-01-01T00:00:00Z", "reason": "ReconcileSuccess", "status": "True", "type":
    "Synced"}, {"lastTransitionTime": "2024-01-01T00:00:00Z", "message": "Unready
    resources: part", "reason": "Creating", "status": "False", "type": "Ready"}],
    "seen": "status"}'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kept
  namespace: released
  uid: 2d4eb379-9b0a-4efd-85b5-72500caf4d04
  resourceVersion: '201'
  creationTimestamp: '2026-12-27T07:42:11Z'
  annotations:
    cluster.krm.kcl.dev/object: ConfigMap/released/kept
    cluster.krm.kcl.dev/owner: released/Shop/EU
  managedFields:
  - manager: function-kcl
    operation: Apply
    apiVersion: v1
    time: '2026-12-27T07:42:11Z'
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:a: {}
        f:b: {}
      f:metadata:
        f:annotations:
          f:cluster.krm.kcl.dev/object: {}
          f:cluster.krm.kcl.dev/owner: {}
data:
  a: '1'
  b: '2'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: my-bucket-cc6be0aa52a4
  generateName: my-bucket-
  namespace: released
  uid: d5e02a10-6817-40b9-901c-e7806e400143
  resourceVersion: '206'
  creationTimestamp: '2026-12-27T07:42:14Z'
  labels:
    crossplane.io/composite: my-bucket
  annotations:
    cluster.krm.kcl.dev/object: ConfigMap/released/my-bucket-cc6be0aa52a4
    cluster.krm.kcl.dev/owner: released/XBucket.example.org/my-bucket
    crossplane.io/composition-resource-name: part
  managedFields:
  - manager: function-kcl
    operation: Apply
    apiVersion: v1
    time: '2026-12-27T07:42:17Z'
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:seen: {}
      f:metadata:
        f:annotations:
          f:cluster.krm.kcl.dev/object: {}
          f:cluster.krm.kcl.dev/owner: {}
          f:crossplane.io/composition-resource-name: {}
        f:generateName: {}
        f:labels:
          f:crossplane.io/composite: {}
data:
  seen: status
