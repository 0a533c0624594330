# A typed role. It needs the chart's enableRoles, and kubectl calls it roles.teleport.gravitational.com.
apiVersion: teleport.gravitational.com/v1
kind: Role
metadata:
  name: on-call
spec:
  options:
    forward_agent: false
    cert_format: standard
    max_session_ttl: 28800000000000 # Eight hours, in nanoseconds.
  allow:
    logins: [ops]
    node_labels:
      env: [production]
    rules:
      - resources: [session]
        verbs: [list, read]
