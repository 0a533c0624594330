#!/usr/bin/env bash
# Fills the directory $1 with the stand-in, and with a model that only root can read until it is copied.
set -euo pipefail
here=$(dirname "$0")
"$here/../../../images/busybox/rootfs.sh" "$1"
go build -C "$here" -ldflags="-s -w" -o "$1/bin/stand-in" .
install -d "$1/staging"
(umask 077 && echo weights >"$1/staging/model.zip")
