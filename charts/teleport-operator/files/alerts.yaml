- alert: QuintetTeleportIdentityExpiring
  # tbot renews an hour's certificate every 20 minutes, so this much is left only after a renewal was missed.
  expr: quintet_teleport_identity_expiry_timestamp_seconds{SERIES} - time() < 20 * 60
  for: 5m
  labels: {severity: critical}
  annotations:
    summary: The operator's Teleport identity is missing, expired or about to expire. Check what renews it.
