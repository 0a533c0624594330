# Login with GitHub. The OAuth secret stays in a Secret, which names the objects that may read it.
apiVersion: v1
kind: Secret
metadata:
  name: github-oauth
  annotations:
    resources.teleport.dev/allow-lookup-from-cr: github
stringData:
  client-secret: replace-me
---
apiVersion: teleport.gravitational.com/v1
kind: GitHub
metadata:
  name: github
spec:
  client_id: 0123456789abcdef0123
  client_secret: secret://github-oauth/client-secret
  redirect_url: https://teleport.example.com/v1/webapi/github/callback
  display: GitHub
  teams_to_roles:
    - organization: example
      team: developers
      roles: [access]
