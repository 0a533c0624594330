# A join token. Its name is the secret, so it comes from a Secret: use the output of openssl rand -hex 32.
apiVersion: v1
kind: Secret
metadata:
  name: node-token
  annotations:
    resources.teleport.dev/allow-lookup-from-cr: node-token
stringData:
  token: replace-me-with-random-hex
---
apiVersion: teleport.gravitational.com/v1
kind: TeleportResource
metadata:
  name: node-token
spec:
  data: |
    kind: token
    version: v2
    metadata:
      name: secret://node-token/token
    spec:
      roles: [Node]
