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
maxConcurrentReconciles: 32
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

# A change of these three images restarts no server.
# The MySQL image of a new Instance that names none. Empty means the release's pinned 8.4.
mysqlImage: ""
# The exporter image of an Instance that names none. Empty means the release's pinned mysqld-exporter.
exporterImage: ""
# Empty means <image.registry>/mysql-agent:<image.tag>.
agentImage: ""
# The cluster's DNS suffix, for the servers' certificates.
clusterDomain: cluster.local
# Certificates are renewed after two thirds of this. The CA lasts ten times as long.
certificateLifetime: 8760h
# How often each server is checked for changes made by hand.
driftInterval: 10s
# Where Chats send their tokens and messages. By default https://slack.com/api/.
slackAPIURL: ""
# Scrapes the exporter of every Instance, for the servers' alerts and panels.
podMonitor:
  enabled: false
  interval: 30s
  labels: {}
