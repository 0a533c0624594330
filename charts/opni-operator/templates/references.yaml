{{- /* A release with namespaced roles still has to reach what its OpniClusters name elsewhere. */}}
{{- define "operator.referenceRules" -}}
secrets:
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  - {apiGroups: [opensearch.org, opensearch.opster.io], resources: [opensearchclusters], verbs: [get]}
prometheus:
  - {apiGroups: [monitoring.coreos.com], resources: [prometheuses], verbs: [get]}
  - {apiGroups: [monitoring.coreos.com], resources: [prometheusrules], verbs: [get, create, patch, delete]}
{{- end -}}

{{- if and .Values.rbac.create .Values.watchNamespaces }}
{{- $rules := include "operator.referenceRules" . | fromYaml }}
{{- range include "operator.joined" .Values.secretNamespaces | splitList "," | compact }}
{{- include "quintet.role" (list $ "-secrets" . $rules.secrets) }}
{{- end }}
{{- range include "operator.joined" .Values.prometheusNamespaces | splitList "," | compact }}
{{- include "quintet.role" (list $ "-prometheus" . $rules.prometheus) }}
{{- end }}
{{- end }}
