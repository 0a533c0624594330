apiVersion: v2
name: teleport-operator
description: Keeps Teleport's roles, users, connectors and other resources as declared.
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
home: https://github.com/quintet-ops/quintet
keywords: [teleport, access, operator]
