{{- define "operator.namespaces" -}}
{{- if .Values.watchNamespaces }}
{{- fail "btp-operator must see the whole cluster: remove watchNamespaces" }}
{{- end -}}
[]
{{- end -}}

{{- define "operator.pod" -}}
{{- $chart := .Values.vendorChart -}}
args:
  - --chart-namespace={{ include "quintet.text" .Values.moduleNamespace }}
  - --primary={{ .Values.primary }}
  - --allow-downgrade={{ $chart.allowDowngrade }}
  {{- range $flag, $value := dict "chart-repository" $chart.repository "chart-version" $chart.version "chart-digest" $chart.digest "operand-image" .Values.operandImage }}
  {{- with $value }}
  - {{ printf "--%s=%s" $flag . | quote }}
  {{- end }}
  {{- end }}
  {{- with $chart.configMap }}
  - --chart-path=/vendor-chart/chart.tgz
volumes:
  - {name: vendor-chart, configMap: {name: {{ . | quote }}}}
volumeMounts:
  - {name: vendor-chart, mountPath: /vendor-chart, readOnly: true}
  {{- end }}
# The module's NetworkPolicies select pods by this label.
labels:
  kyma-project.io/module: btp-operator
priorityClassName: btp-manager-kyma-priority
{{- end -}}
