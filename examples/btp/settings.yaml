# Settings apply at once, and override the operator's flags.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sap-btp-manager
  namespace: kyma-system
data:
  ReadyTimeout: 10m
  HardDeleteTimeout: 1h
  EnableLimitedCache: "false"
