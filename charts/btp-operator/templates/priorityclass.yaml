{{- $name := "btp-manager-kyma-priority" }}
{{- $existing := lookup "scheduling.k8s.io/v1" "PriorityClass" "" $name }}
{{- if and .Values.priorityClass.create (not $existing) }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ $name }}
  labels:
    {{- include "quintet.labels" . | nindent 4 }}
  annotations:
    # The module outlives this release, and no pod of it can start without its class.
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
value: 2100000
description: The SAP BTP service operator and the operator that manages it.
{{- end }}
