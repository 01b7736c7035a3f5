---
apiVersion: platform.example.org/v1alpha1
kind: Network
metadata:
  name: shop
  namespace: team-a
spec:
  crossplane:
    resourceRefs:
    - apiVersion: ec2.aws.m.upbound.io/v1beta1
      kind: InternetGateway
      name: shop-734dab89ef99
    - apiVersion: ec2.aws.m.upbound.io/v1beta1
      kind: Subnet
      name: shop-0d166f6aff51
    - apiVersion: ec2.aws.m.upbound.io/v1beta1
      kind: Subnet
      name: shop-98d7a56f8c0d
    - apiVersion: ec2.aws.m.upbound.io/v1beta1
      kind: VPC
      name: shop-775eac2cb87f
status:
  conditions:
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: WatchCircuitClosed
    status: "True"
    type: Responsive
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    message: 'Unready resources: gateway, subnet-a, subnet-b, and 1 more'
    reason: Creating
    status: "False"
    type: Ready
  subnetIds: []
  vpcId: ""
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: InternetGateway
metadata:
  annotations:
    crossplane.io/composition-resource-name: gateway
  generateName: shop-
  labels:
    crossplane.io/composite: shop
  name: shop-734dab89ef99
  namespace: team-a
  ownerReferences:
  - apiVersion: platform.example.org/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Network
    name: shop
    uid: 2fd1cc91-f7b6-56c6-9eae-78def79fb0aa
spec:
  forProvider:
    region: eu-west-1
    tags:
      Name: shop-gateway
    vpcIdSelector:
      matchControllerRef: true
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: Subnet
metadata:
  annotations:
    crossplane.io/composition-resource-name: subnet-a
  generateName: shop-
  labels:
    crossplane.io/composite: shop
  name: shop-98d7a56f8c0d
  namespace: team-a
  ownerReferences:
  - apiVersion: platform.example.org/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Network
    name: shop
    uid: 2fd1cc91-f7b6-56c6-9eae-78def79fb0aa
spec:
  forProvider:
    availabilityZone: eu-west-1a
    cidrBlock: 10.20.0.0/20
    mapPublicIpOnLaunch: true
    region: eu-west-1
    tags:
      Name: shop-subnet-a
    vpcIdSelector:
      matchControllerRef: true
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: Subnet
metadata:
  annotations:
    crossplane.io/composition-resource-name: subnet-b
  generateName: shop-
  labels:
    crossplane.io/composite: shop
  name: shop-0d166f6aff51
  namespace: team-a
  ownerReferences:
  - apiVersion: platform.example.org/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Network
    name: shop
    uid: 2fd1cc91-f7b6-56c6-9eae-78def79fb0aa
spec:
  forProvider:
    availabilityZone: eu-west-1b
    cidrBlock: 10.20.16.0/20
    mapPublicIpOnLaunch: true
    region: eu-west-1
    tags:
      Name: shop-subnet-b
    vpcIdSelector:
      matchControllerRef: true
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: VPC
metadata:
  annotations:
    crossplane.io/composition-resource-name: vpc
  generateName: shop-
  labels:
    crossplane.io/composite: shop
  name: shop-775eac2cb87f
  namespace: team-a
  ownerReferences:
  - apiVersion: platform.example.org/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Network
    name: shop
    uid: 2fd1cc91-f7b6-56c6-9eae-78def79fb0aa
spec:
  forProvider:
    cidrBlock: 10.20.0.0/16
    enableDnsHostnames: true
    region: eu-west-1
    tags:
      Name: shop-vpc
