apiVersion: v2
name: btp-operator
description: Installs, repairs and removes the SAP BTP service operator.
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
home: https://github.com/quintet-ops/quintet
keywords: [sap, btp, kyma, operator]
