# demo/db and demo/wiki are made up: make demo serves them. Put in the dogus of your own registry.
apiVersion: k8s.cloudogu.com/v2
kind: Dogu
metadata:
  name: wiki
spec:
  name: demo/wiki
  version: 1.0.0-1
---
apiVersion: k8s.cloudogu.com/v2
kind: Dogu
metadata:
  name: db
spec:
  name: demo/db
  version: 1.0.0-1
  resources:
    minDataVolumeSize: 5Gi
  # Keep the volume and the configuration when this resource is deleted.
  deletionPolicy: Retain
