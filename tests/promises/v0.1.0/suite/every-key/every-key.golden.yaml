---
apiVersion: example.org/v1
kind: XShop
metadata:
  name: shop
spec:
  crossplane:
    resourceRefs:
    - apiVersion: apps/v1
      kind: Deployment
      name: shop-web
    - apiVersion: v1
      kind: ConfigMap
      name: base
    - apiVersion: v1
      kind: ConfigMap
      name: db
    - apiVersion: v1
      kind: ConfigMap
      name: plain
status:
  conditions:
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: WatchCircuitClosed
    status: "True"
    type: Responsive
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: NothingHeldBack
    status: "True"
    type: DependenciesReady
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    message: 'Unready resources: base, configmap-plain, and web'
    reason: Creating
    status: "False"
    type: Ready
  size: 1
---
apiVersion: v1
data:
  a: b
  patched: "yes"
kind: ConfigMap
metadata:
  annotations:
    crossplane.io/composition-resource-name: base
  labels:
    crossplane.io/composite: shop
    team: data
  name: base
  ownerReferences:
  - apiVersion: example.org/v1
    blockOwnerDeletion: true
    controller: true
    kind: XShop
    name: shop
    uid: fc03ac0b-13c5-58e1-90d4-a92096ce24ba
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    crossplane.io/composition-resource-name: configmap-plain
  labels:
    crossplane.io/composite: shop
    team: data
  name: plain
  ownerReferences:
  - apiVersion: example.org/v1
    blockOwnerDeletion: true
    controller: true
    kind: XShop
    name: shop
    uid: fc03ac0b-13c5-58e1-90d4-a92096ce24ba
---
apiVersion: v1
data:
  about: A network
  cidr: 10.0.0.0/16
  user: cm9ib3Q=
  where: data north gold
kind: ConfigMap
metadata:
  annotations:
    crossplane.io/composition-resource-name: db
  labels:
    crossplane.io/composite: shop
    team: data
  name: db
  ownerReferences:
  - apiVersion: example.org/v1
    blockOwnerDeletion: true
    controller: true
    kind: XShop
    name: shop
    uid: fc03ac0b-13c5-58e1-90d4-a92096ce24ba
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    crossplane.io/composition-resource-name: web
  labels:
    crossplane.io/composite: shop
  name: shop-web
  ownerReferences:
  - apiVersion: example.org/v1
    blockOwnerDeletion: true
    controller: true
    kind: XShop
    name: shop
    uid: fc03ac0b-13c5-58e1-90d4-a92096ce24ba
spec:
  replicas: 3
  template:
    metadata:
      annotations:
        krm.kcl.dev/checksum: ac753b722644d57ef7e84984c6dfd9c79be658f7255d7d07ad3e3d799c297fd8
    spec:
      containers:
      - image: web:1
        name: web
