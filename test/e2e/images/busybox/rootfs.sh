#!/usr/bin/env bash
# Fills the directory $1 with busybox and its commands. Other test images start with this too.
set -euo pipefail
busybox=$(command -v busybox) || { echo "busybox is missing. On Debian: apt-get install busybox-static" >&2; exit 1; }
install -D -m 755 "$busybox" "$1/bin/busybox"
for command in $("$busybox" --list); do
  [ "$command" = busybox ] || ln -s busybox "$1/bin/$command"
done
install -d -m 1777 "$1/tmp"
"$(dirname "$0")/../copy-libraries.sh" "$1" "$busybox"
