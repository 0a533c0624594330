- alert: QuintetMySQLCertificateExpiring
  expr: min by (instance_namespace, instance_name) (quintet_mysql_certificate_expiry_timestamp_seconds{SERIES}) - time() < 7 * 86400
  for: 1h
  labels: {severity: warning}
  annotations:
    summary: The certificates of Instance {{ $labels.instance_namespace }}/{{ $labels.instance_name }} end within a week. Is it paused?
