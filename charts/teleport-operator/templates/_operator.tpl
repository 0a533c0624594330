{{- define "operator.namespaces" -}}
{{ toJson (default (list .Release.Namespace) .Values.watchNamespaces) }}
{{- end -}}

{{- define "operator.pod" -}}
{{- $teleport := .Values.teleport }}
args:
  - {{ printf "--auth-server=%s" $teleport.authServer | quote }}
  - --identity-file=/var/run/secrets/teleport/{{ $teleport.identity.key }}
  - --installation-id={{ .Values.installationID }}
  - --allowed-kinds={{ join "," .Values.allowedKinds }}
  - --enable-roles={{ .Values.enableRoles }}
  - --resync-interval={{ .Values.resyncInterval }}
  - --command-timeout={{ .Values.commandTimeout }}
  {{- with $teleport.tctlPath }}
  - {{ printf "--tctl-path=%s" . | quote }}
  {{- end }}
env:
  - {name: HOME, value: /tmp}
volumes:
  # The whole Secret, not a subPath, so that a renewed identity arrives. While it is missing, status says so.
  - name: identity
    secret: {secretName: {{ $teleport.identity.secretName | quote }}, optional: true}
  - {name: tmp, emptyDir: {sizeLimit: 16Mi}}
  {{- if $teleport.image }}
  - {name: operator, emptyDir: {}}
  {{- end }}
volumeMounts:
  - {name: identity, mountPath: /var/run/secrets/teleport, readOnly: true}
  - {name: tmp, mountPath: /tmp}
{{- if $teleport.image }}
  - {name: operator, mountPath: /quintet, readOnly: true}
image: {{ $teleport.image | quote }}
imagePullPolicy: {{ $teleport.imagePullPolicy }}
command: [/quintet/teleport-operator]
initContainers:
  - name: copy-operator
    image: {{ include "quintet.image" . | quote }}
    imagePullPolicy: {{ .Values.image.pullPolicy }}
    args: [copy-to, /quintet/teleport-operator]
    terminationMessagePolicy: FallbackToLogsOnError
    resources: {{ toJson .Values.resources }}
    securityContext: {{ toJson .Values.securityContext }}
    volumeMounts:
      - {name: operator, mountPath: /quintet}
{{- end }}
{{- end -}}
