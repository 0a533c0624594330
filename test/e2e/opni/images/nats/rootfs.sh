#!/usr/bin/env bash
# Fills the directory $1 with the NATS server of go.mod, and a script that stands in for its reloader.
set -euo pipefail
here=$(dirname "$0")
"$here/../../../images/busybox/rootfs.sh" "$1"
go build -C "$here" -ldflags="-s -w" -o "$1/bin/nats-server" github.com/nats-io/nats-server/v2
install -m 755 "$here/reloader.sh" "$1/bin/reloader"
