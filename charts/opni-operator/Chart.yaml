apiVersion: v2
name: opni-operator
description: Runs Opni's log anomaly detection services with their models, NATS, S3 and indices.
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
home: https://github.com/quintet-ops/quintet
keywords: [opni, nats, opensearch, operator]
