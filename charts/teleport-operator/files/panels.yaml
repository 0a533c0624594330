- title: Time left on the identity
  expr: clamp_min(min by (path) (quintet_teleport_identity_expiry_timestamp_seconds{SERIES}) - time(), 0)
  legend: "{{path}}"
  unit: s
