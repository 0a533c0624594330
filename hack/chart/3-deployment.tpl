{{- define "quintet.args" -}}
- --metrics-bind-address={{ ternary ":8080" "0" .Values.metrics.enabled }}
- --metrics-secure={{ .Values.metrics.secure }}
- --max-concurrent-reconciles={{ .Values.maxConcurrentReconciles }}
- --zap-log-level={{ .Values.logLevel }}
{{- with .Values.leaderElection }}
- --leader-elect={{ .enabled }}
- --leader-elect-lease-duration={{ .leaseDuration }}
- --leader-elect-renew-deadline={{ .renewDeadline }}
- --leader-elect-retry-period={{ .retryPeriod }}
{{- end }}
{{- with include "quintet.namespaces" . }}
- --watch-namespaces={{ . }}
{{- end }}
{{- end -}}

{{- define "quintet.deployment" -}}
{{- if and (gt (int .Values.replicas) 1) (not .Values.leaderElection.enabled) }}
{{- fail "replicas above 1 need leaderElection.enabled=true" }}
{{- end }}
{{- $pod := include "operator.pod" . | fromYaml }}
{{- with $pod.Error }}{{ fail (printf "operator.pod: %s" .) }}{{ end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "quintet.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if not .Values.leaderElection.enabled }}
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels:
      {{- include "quintet.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- toYaml (merge (include "quintet.labels" . | fromYaml) (default dict $pod.labels) .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "quintet.serviceAccount" . | quote }}
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with default $pod.priorityClassName .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $key }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- with $pod.initContainers }}
      initContainers:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: operator
          image: {{ default (include "quintet.image" .) $pod.image | quote }}
          imagePullPolicy: {{ default .Values.image.pullPolicy $pod.imagePullPolicy }}
          {{- with $pod.command }}
          command: {{ toJson . }}
          {{- end }}
          args:
            {{- toYaml (concat (include "quintet.args" . | fromYamlArray) (default list $pod.args) .Values.extraArgs) | nindent 12 }}
          {{- with concat (default list $pod.env) .Values.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 3
            timeoutSeconds: 3
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          {{- with concat (default list $pod.volumeMounts) .Values.extraVolumeMounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with concat (default list $pod.volumes) .Values.extraVolumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "quintet.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "quintet.selector" . | nindent 6 }}
{{- end }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "quintet.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "quintet.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: metrics}]
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end -}}
