apiVersion: v1
kind: ConfigMap
metadata:
  name: global-config
data:
  config.yaml: |
    fqdn: ces.example.com
    domain: example.com
