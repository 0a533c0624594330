moduleNamespace: {type: [string, integer], pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
primary: {enum: [oldest, oldest-anywhere, fixed]}
operandImage: {type: string}
vendorChart:
  properties:
    repository: {type: string, pattern: "^(https?://.+)?$"}
    version: {type: string, pattern: "^(v?[0-9]+\\.[0-9]+\\.[0-9]+([-+].+)?)?$"}
    digest: {type: string, pattern: "^((sha256:)?[0-9a-fA-F]{64})?$"}
    allowDowngrade: {type: boolean}
    configMap: {type: string}
priorityClass:
  properties:
    create: {type: boolean}
userRoles:
  properties:
    create: {type: boolean}
