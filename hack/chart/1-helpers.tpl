{{/*
A chart supplies, in templates/_operator.tpl:
  operator.namespaces  the namespaces that it serves, as a JSON list; empty for all
  operator.pod         YAML with what its pod needs beyond the common one, all optional: args, command, image,
                       imagePullPolicy, env, volumes, volumeMounts, initContainers, labels, priorityClassName
and, in files/, the generated crds/ and role.yaml, and optionally its own alerts.yaml and panels.yaml.
*/}}

{{- define "quintet.name" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) (contains .Chart.Name .Release.Name) -}}
{{- default $name .Values.fullnameOverride | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{/* Objects outside the release's namespace carry it in their name, so that equally named releases can coexist. */}}
{{- define "quintet.globalName" -}}
{{ include "quintet.name" . }}-{{ .Release.Namespace }}
{{- end -}}

{{- define "quintet.serviceAccount" -}}
{{- default (include "quintet.name" .) .Values.serviceAccount.name -}}
{{- end -}}

{{- define "quintet.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "quintet.labels" -}}
{{ include "quintet.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
app.kubernetes.io/part-of: quintet
{{- end -}}

{{- define "quintet.metadata" -}}
name: {{ include "quintet.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "quintet.labels" . | nindent 2 }}
{{- end -}}

{{/* A value as text. Helm reads an unquoted number as a float, which it would print as 2.0260101e+07. */}}
{{- define "quintet.text" -}}
{{ if kindIs "float64" . }}{{ int64 . }}{{ else }}{{ . }}{{ end }}
{{- end -}}

{{- define "quintet.namespaces" -}}
{{- $names := list }}
{{- range include "operator.namespaces" . | fromJsonArray }}{{ $names = append $names (include "quintet.text" .) }}{{ end -}}
{{ uniq $names | join "," }}
{{- end -}}

{{/* The image of the named binary. Takes (list $ "binary"). */}}
{{- define "quintet.imageOf" -}}
{{- $ := index . 0 -}}
{{ $.Values.image.registry | trimSuffix "/" }}/{{ index . 1 }}:{{ include "quintet.text" (default $.Chart.AppVersion $.Values.image.tag) }}
{{- end -}}

{{- define "quintet.image" -}}
{{ include "quintet.imageOf" (list . .Chart.Name) }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
{{- end -}}

{{- define "quintet.crds" -}}
{{- if .Values.crds.enabled }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata "labels" (merge (default dict $crd.metadata.labels) (include "quintet.labels" $ | fromYaml)) }}
{{- /* With these, Helm adopts a CRD that was applied ahead of it, as in a migration. */}}
{{- $_ := set $crd.metadata.annotations "meta.helm.sh/release-name" $.Release.Name }}
{{- $_ := set $crd.metadata.annotations "meta.helm.sh/release-namespace" $.Release.Namespace }}
{{- if $.Values.crds.keep }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- $_ := set $crd.metadata.annotations "argocd.argoproj.io/sync-options" "Delete=false,Prune=false" }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "quintet.operator" -}}
{{ include "quintet.rbac" . }}
{{ include "quintet.deployment" . }}
{{ include "quintet.monitoring" . }}
{{ include "quintet.dashboard" . }}
{{- end -}}
