- name: one Instance's certificates end a week and ten minutes after the start
  input_series:
    - {series: 'quintet_mysql_certificate_expiry_timestamp_seconds{SERIES,instance_namespace="shop",instance_name="db"}', values: 605400x90}
    - {series: 'quintet_mysql_certificate_expiry_timestamp_seconds{SERIES,instance_namespace="shop",instance_name="new"}', values: 9000000x90}
  alert_rule_test:
    - {alertname: QuintetMySQLCertificateExpiring, eval_time: 65m}
    - alertname: QuintetMySQLCertificateExpiring
      eval_time: 75m
      exp_alerts:
        - exp_labels: {severity: warning, instance_namespace: shop, instance_name: db}
          exp_annotations: {summary: "The certificates of Instance shop/db end within a week. Is it paused?"}
