# A role and a user who has it. data is what tctl create reads.
apiVersion: teleport.gravitational.com/v1
kind: TeleportResource
metadata:
  name: team
spec:
  data: |
    kind: role
    version: v6
    metadata:
      name: developers
    spec:
      allow:
        logins: [ubuntu]
        node_labels:
          env: staging
    ---
    kind: user
    version: v2
    metadata:
      name: alice
    spec:
      roles: [developers]
