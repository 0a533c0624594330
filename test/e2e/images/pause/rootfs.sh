#!/bin/sh
exec "$(dirname "$0")/../busybox/rootfs.sh" "$1"
