apiVersion: v2
name: dogu-operator
description: Installs, upgrades and runs the dogus of a Cloudogu EcoSystem.
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.30.0-0"
home: https://github.com/quintet-ops/quintet
keywords: [cloudogu, dogu, operator]
