- title: State of the module
  expr: max by (state) (quintet_btp_state{SERIES})
  legend: "{{state}}"
- title: Objects that block the deletion
  expr: max by (kind) (quintet_btp_deletion_blockers{SERIES})
  legend: "{{kind}}"
- title: Time left on the webhooks' certificates
  expr: min by (certificate) (quintet_btp_certificate_expiry_timestamp_seconds{SERIES}) - time()
  legend: "{{certificate}}"
  unit: s
