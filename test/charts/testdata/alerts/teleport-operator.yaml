- name: an hour's identity is renewed once, after 20 minutes, and then no more
  input_series:
    - {series: 'quintet_teleport_identity_expiry_timestamp_seconds{SERIES,path="/identity"}', values: 3600x19 4800x60}
  alert_rule_test:
    - {alertname: QuintetTeleportIdentityExpiring, eval_time: 60m}
    - alertname: QuintetTeleportIdentityExpiring
      eval_time: 67m
      exp_alerts:
        - exp_labels: {severity: critical, path: /identity}
          exp_annotations: {summary: "The operator's Teleport identity is missing, expired or about to expire. Check what renews it."}
