- title: Time left on the servers' certificates
  expr: min by (instance_namespace, instance_name) (quintet_mysql_certificate_expiry_timestamp_seconds{SERIES}) - time()
  legend: "{{instance_namespace}}/{{instance_name}}"
  unit: s
