apiVersion: core.opni.io/v1beta1
kind: NatsCluster
metadata:
  name: opni
spec:
  authMethod: nkey
  replicas: 3
  jetStream:
    fileStorage:
      size: 1Gi
      pvc: {}
