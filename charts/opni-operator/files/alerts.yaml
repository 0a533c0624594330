- alert: QuintetOpniComponentNotReady
  # The common alerts leave out what only waits, such as a pod that never starts or a reference that never appears.
  expr: max by (cluster_namespace, cluster_name, component) (quintet_opni_component_ready{SERIES,component!="Indices"}) == 0
  for: 30m
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.component }} of the OpniCluster {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} is not ready. Its condition says why."
- alert: QuintetOpniIndicesNotReady
  expr: max by (cluster_namespace, cluster_name, component) (quintet_opni_component_ready{SERIES,component="Indices"}) == 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: "The OpniCluster {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} cannot keep its indices in OpenSearch, so results may be lost or never expire."
