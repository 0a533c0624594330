apiVersion: v2
name: mysql-operator
description: Runs MySQL servers, and keeps their databases, accounts and rights as declared.
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
home: https://github.com/quintet-ops/quintet
keywords: [mysql, database, operator]
