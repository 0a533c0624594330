#!/usr/bin/env bash
# Installs, as root on Debian or Ubuntu, the system packages that the local node and the test images need.
set -euo pipefail
packages=(make gcc libc6-dev curl procps openssl containernetworking-plugins iptables conntrack iproute2 busybox-static buildah)
# A host with Docker has both already, in packages that conflict with these.
command -v containerd >/dev/null || packages+=(containerd)
command -v runc >/dev/null || packages+=(runc)
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
