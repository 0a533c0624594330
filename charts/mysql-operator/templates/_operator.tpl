{{- define "operator.namespaces" -}}
{{ toJson .Values.watchNamespaces }}
{{- end -}}

{{- define "operator.pod" -}}
args:
  - --agent-image={{ include "quintet.imageOf" (list . "mysql-agent") }}
{{- end -}}
