apiVersion: mysql.blaqkube.io/v1alpha1
kind: Instance
metadata:
  name: demo-copy
spec:
  storage:
    size: 1Gi
  config:
    innodb_buffer_pool_size: 64M
  restore:
    backup: demo-first
  backupSchedule:
    store: archive
    schedule: "0 3 * * *"
    keep: 7
