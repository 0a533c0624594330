- title: Time left on the servers' certificates
  expr: min by (instance_namespace, instance_name) (quintet_mysql_certificate_expiry_timestamp_seconds{SERIES}) - time()
  legend: "{{instance_namespace}}/{{instance_name}}"
  unit: s
- title: Age of the last good backup
  expr: time() - max by (instance_namespace, instance_name) (quintet_mysql_last_backup_timestamp_seconds{SERIES})
  legend: "{{instance_namespace}}/{{instance_name}}"
  unit: s
