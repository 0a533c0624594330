# More memory and a toleration for the operand, and a module that survives the deletion of this resource.
apiVersion: operator.kyma-project.io/v1alpha1
kind: BtpOperator
metadata:
  name: btpoperator
  namespace: kyma-system
spec:
  deletionPolicy: Orphan
  values:
    manager:
      memory_limit: 1Gi
      tolerations:
        - {key: dedicated, value: platform, effect: NoSchedule}
