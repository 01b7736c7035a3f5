---
apiVersion: example.org/v1alpha1
kind: XBucket
metadata:
  name: my-bucket
spec:
  size: 1
