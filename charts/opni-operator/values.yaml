# Namespaces whose S3 and OpenSearch Secrets any OpniCluster may use, and get a copy of.
secretNamespaces: []
# Only with watchNamespaces: further namespaces that hold a Prometheus which an OpniCluster names.
prometheusNamespaces: []
# How often OpenSearch, and whatever lies outside watchNamespaces, is looked at again.
recheckInterval: 1m

image:
  # The image is <registry>/<binary>:<tag>. None is published: run make push REGISTRY=... first.
  registry: localhost/quintet
  # By default the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
fullnameOverride: ""

# Replicas beyond the first are warm standbys.
replicas: 1
# Serve only these namespaces, with namespaced roles. Empty serves all.
watchNamespaces: []
maxConcurrentReconciles: 8
# debug, info or error.
logLevel: info

crds:
  # Turn off in every release but one.
  enabled: true
  # Keep the CRDs, and with them all resources, on uninstall.
  keep: true
rbac:
  create: true
  extraRules: []
serviceAccount:
  create: true
  name: ""
  annotations: {}
leaderElection:
  enabled: true
  leaseDuration: 15s
  renewDeadline: 10s
  retryPeriod: 2s

metrics:
  enabled: true
  # HTTPS, for clients that may get the non-resource URL /metrics.
  secure: true
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's sidecar, labelled grafana_dashboard: "1".
  dashboard:
    enabled: false
    labels: {}
podDisruptionBudget:
  enabled: false
networkPolicy:
  enabled: false
  # Peers that may scrape; empty admits all.
  metricsFrom: []
  # Egress rules; empty leaves egress open.
  egress: []

resources:
  requests: {cpu: 20m, memory: 64Mi}
  limits: {memory: 512Mi}
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
