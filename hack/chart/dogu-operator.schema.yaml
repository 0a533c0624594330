registry: {enum: [kubernetes, etcd]}
stage: {enum: [production, development]}
timezone: &text {type: string, minLength: 1}
doguNetworkPolicies: {type: boolean}
exposeLoadBalancers: {type: boolean}
authRegistration: {type: boolean}
disablePostfixDependencyCheck: {type: boolean}
startupProbeTimeout: {type: integer, minimum: 1}
scriptTimeout: {type: string, pattern: "^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$"}
restartHistory:
  properties:
    successful: {type: integer}
    failed: {type: integer}
manifests:
  properties:
    extraKinds: {type: array, items: *text}
    clusterRules: {type: array, items: {type: object}}
additionalImages:
  properties:
    chownInitImage: *text
    exporterImage: *text
    additionalMountsInitContainerImage: *text
