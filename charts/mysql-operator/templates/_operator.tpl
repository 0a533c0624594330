{{- define "operator.namespaces" -}}
{{ toJson .Values.watchNamespaces }}
{{- end -}}

{{- define "operator.pod" -}}
args:
  - --agent-image={{ default (include "quintet.imageOf" (list . "mysql-agent")) .Values.agentImage }}
  {{- with .Values.mysqlImage }}
  - --mysql-image={{ . }}
  {{- end }}
  {{- with .Values.exporterImage }}
  - --exporter-image={{ . }}
  {{- end }}
  - --cluster-domain={{ .Values.clusterDomain }}
  - --certificate-lifetime={{ .Values.certificateLifetime }}
  - --drift-interval={{ .Values.driftInterval }}
  {{- with .Values.slackAPIURL }}
  - {{ printf "--slack-api-url=%s" . | quote }}
  {{- end }}
{{- end -}}
