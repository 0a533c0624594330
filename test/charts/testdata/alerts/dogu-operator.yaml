- name: db stays down, and wiki only restarts slowly
  input_series:
    - {series: 'quintet_dogu_available{SERIES,dogu_namespace="ces",dogu_name="db"}', values: 1x4 0x40}
    - {series: 'quintet_dogu_available{SERIES,dogu_namespace="ces",dogu_name="wiki"}', values: 0x25 1x20}
  alert_rule_test:
    - {alertname: QuintetDoguUnavailable, eval_time: 34m}
    - alertname: QuintetDoguUnavailable
      eval_time: 36m
      exp_alerts:
        - exp_labels: {severity: critical, dogu_namespace: ces, dogu_name: db}
          exp_annotations: {summary: The dogu ces/db is installed but not available. Its healthy condition says why.}
