{{- range $namespace := include "quintet.namespaces" . | splitList "," }}
{{- range $name, $data := dict "manager-config" (dict "timezone" $.Values.timezone) "additional-images" $.Values.additionalImages }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: k8s-dogu-operator-{{ $name }}
  namespace: {{ $namespace | quote }}
  labels:
    app: ces
    {{- include "quintet.labels" $ | nindent 4 }}
  {{- if eq $name "manager-config" }}
  annotations:
    # Every dogu mounts it, and must still start when the operator is gone.
    helm.sh/resource-policy: keep
  {{- end }}
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
{{- end }}
{{- if and .Values.rbac.create .Values.manifests.clusterRules }}
{{- include "quintet.role" (list . "-manifests" "" .Values.manifests.clusterRules) }}
{{- end }}
