# Where the module, its required Secret and its settings live. It must exist. Do not change it under an installed module.
moduleNamespace: kyma-system
# Which BtpOperator drives the module: oldest, oldest-anywhere or fixed.
primary: oldest
# The image of the SAP BTP service operator; by default the one that the vendor's chart names.
operandImage: ""
vendorChart:
  # Empty values mean the vendor's repository and the version that this release pins.
  repository: ""
  version: ""
  # The SHA-256 that the download must have.
  digest: ""
  allowDowngrade: false
  # For disconnected clusters: a ConfigMap in the release's namespace whose key chart.tgz holds the archive.
  configMap: ""
# The PriorityClass of the operator and the operand. One that exists already is left alone, and ours is kept on uninstall.
priorityClass:
  create: true
# ClusterRoles that let `view` read the three kinds, and `edit` change instances and bindings.
userRoles:
  create: true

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
# Must stay empty: this operator has to see every ServiceInstance before it deletes a CRD.
watchNamespaces: []
# Has no effect: there is one module.
maxConcurrentReconciles: 1
# debug, info or error.
logLevel: info

crds:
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
