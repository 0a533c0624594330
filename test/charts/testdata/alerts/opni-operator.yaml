- name: drain never starts, NATS only rolls slowly, and OpenSearch stays down
  input_series:
    - {series: 'quintet_opni_component_ready{SERIES,cluster_namespace="logs",cluster_name="opni",component="Drain"}', values: 1x4 0x40}
    - {series: 'quintet_opni_component_ready{SERIES,cluster_namespace="logs",cluster_name="opni",component="NATS"}', values: 0x25 1x20}
    - {series: 'quintet_opni_component_ready{SERIES,cluster_namespace="logs",cluster_name="opni",component="Indices"}', values: 1x4 0x40}
  alert_rule_test:
    - {alertname: QuintetOpniComponentNotReady, eval_time: 34m}
    - alertname: QuintetOpniComponentNotReady
      eval_time: 36m
      exp_alerts:
        - exp_labels: {severity: warning, cluster_namespace: logs, cluster_name: opni, component: Drain}
          exp_annotations: {summary: Drain of the OpniCluster logs/opni is not ready. Its condition says why.}
    - {alertname: QuintetOpniIndicesNotReady, eval_time: 19m}
    - alertname: QuintetOpniIndicesNotReady
      eval_time: 21m
      exp_alerts:
        - exp_labels: {severity: warning, cluster_namespace: logs, cluster_name: opni, component: Indices}
          exp_annotations: {summary: "The OpniCluster logs/opni cannot keep its indices in OpenSearch, so results may be lost or never expire."}
