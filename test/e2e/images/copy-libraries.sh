#!/usr/bin/env bash
# Usage: copy-libraries.sh ROOTFS PROGRAM...
# Copies the shared libraries that the programs load. Those below $FROM_PREFIX go below $TO_PREFIX.
set -euo pipefail
rootfs=$1
shift
# ldd fails for a static program, which needs nothing.
{ ldd "$@" 2>/dev/null || true; } | sed -n 's|^\t\(.* => \)\?\(/.*\) (0x.*|\2|p' | sort -u | while read -r library; do
  target=$(realpath --no-symlinks "$library")
  [ -z "${FROM_PREFIX:-}" ] || target=${target/#"$FROM_PREFIX"/$TO_PREFIX}
  install -D -m 755 "$library" "$rootfs$target"
done
