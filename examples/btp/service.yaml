# What the module is for. While either object exists, the BtpOperator cannot be deleted.
apiVersion: services.cloud.sap.com/v1
kind: ServiceInstance
metadata:
  name: audit-log
  namespace: default
spec:
  serviceOfferingName: auditlog-management
  servicePlanName: default
---
apiVersion: services.cloud.sap.com/v1
kind: ServiceBinding
metadata:
  name: audit-log
  namespace: default
spec:
  serviceInstanceName: audit-log
  secretName: audit-log-credentials
