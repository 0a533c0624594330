# The values that every chart has. <chart>.schema.yaml adds that chart's own, in the same form.
# An object that lists properties refuses any other key.
image:
  properties:
    registry: {type: string, minLength: 1}
    tag: {type: [string, integer]}
    digest: {type: string, pattern: "^(sha256:[0-9a-f]{64})?$"}
    pullPolicy: {enum: [Always, IfNotPresent, Never]}
imagePullSecrets: &objects {type: array, items: {type: object}}
fullnameOverride: {type: string}
replicas: {type: integer, minimum: 0}
watchNamespaces: {type: array, items: {type: [string, integer], pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}}
maxConcurrentReconciles: {type: integer, minimum: 1}
logLevel: {enum: [debug, info, error]}
crds:
  properties:
    enabled: {type: boolean}
    keep: {type: boolean}
rbac:
  properties:
    create: {type: boolean}
    extraRules: *objects
serviceAccount:
  properties:
    create: {type: boolean}
    name: {type: string}
    annotations: &strings {type: object, additionalProperties: {type: string}}
leaderElection:
  properties:
    enabled: {type: boolean}
    leaseDuration: &duration {type: string, pattern: "^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$"}
    renewDeadline: *duration
    retryPeriod: *duration
metrics:
  properties:
    enabled: {type: boolean}
    secure: {type: boolean}
    serviceMonitor:
      properties:
        enabled: {type: boolean}
        interval: *duration
        labels: *strings
    prometheusRule:
      properties:
        enabled: {type: boolean}
        labels: *strings
    dashboard:
      properties:
        enabled: {type: boolean}
        labels: *strings
podDisruptionBudget:
  properties:
    enabled: {type: boolean}
networkPolicy:
  properties:
    enabled: {type: boolean}
    metricsFrom: *objects
    egress: *objects
resources:
  properties:
    requests: {type: object}
    limits: {type: object}
podSecurityContext: {type: object}
securityContext: {type: object}
podLabels: *strings
podAnnotations: *strings
priorityClassName: {type: string}
nodeSelector: *strings
tolerations: *objects
affinity: {type: object}
topologySpreadConstraints: *objects
extraArgs: {type: array, items: {type: string}}
extraEnv: *objects
extraVolumes: *objects
extraVolumeMounts: *objects
# Helm passes this to a subchart.
global: {type: object}
