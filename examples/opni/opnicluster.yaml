apiVersion: ai.opni.io/v1beta1
kind: OpniCluster
metadata:
  name: opni
spec:
  version: v0.12.1
  natsCluster: {name: opni}
  # An OpenSearchCluster that the OpenSearch operator runs.
  opensearch: {name: opni}
  indices: {replicas: 1, retention: 14d}
  s3:
    internal:
      persistence: {enabled: true, request: 10Gi}
  services:
    inference:
      pretrainedModels:
        - name: control-plane
    preprocessing:
      replicas: 2
      resources:
        requests: {cpu: 100m, memory: 256Mi}
    metrics:
      enabled: false
