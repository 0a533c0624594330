{{- if and .Values.rbac.create .Values.userRoles.create }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "quintet.globalName" . }}-view
  labels:
    {{- include "quintet.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [operator.kyma-project.io], resources: [btpoperators], verbs: [get, list, watch]}
  - {apiGroups: [services.cloud.sap.com], resources: [serviceinstances, servicebindings], verbs: [get, list, watch]}
---
# BtpOperator is left out: whoever controls the primary controls the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "quintet.globalName" . }}-edit
  labels:
    {{- include "quintet.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [services.cloud.sap.com]
    resources: [serviceinstances, servicebindings]
    verbs: [create, update, patch, delete, deletecollection]
{{- end }}
