{{- define "operator.namespaces" -}}
{{ toJson .Values.watchNamespaces }}
{{- end -}}

{{/* A list of namespaces as text, with commas. */}}
{{- define "operator.joined" -}}
{{- $names := list }}
{{- range . }}{{ $names = append $names (include "quintet.text" .) }}{{ end -}}
{{ uniq $names | join "," }}
{{- end -}}

{{- define "operator.pod" -}}
args:
  - --secret-namespaces={{ include "operator.joined" .Values.secretNamespaces }}
  {{- with .Values.recheckInterval }}
  - --recheck-interval={{ . }}
  {{- end }}
{{- end -}}
