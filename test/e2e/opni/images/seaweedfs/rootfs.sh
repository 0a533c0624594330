#!/usr/bin/env bash
# Fills the directory $1 with conda-forge's SeaweedFS. As in its makers' image, the names of objects go to /data by default.
set -euo pipefail
root=$(cd "$(dirname "$0")/../../../../.." && pwd -P)
"$root/hack/install-tools.sh" seaweedfs
from=$root/.tools/seaweedfs
install -D -m 755 "$from/bin/weed" "$1/usr/bin/weed"
# It loads no library, but needs the loader that the shell has too.
"$root/test/e2e/images/copy-libraries.sh" "$1" /bin/sh
install -d -m 1777 "$1/tmp" "$1/data"
install -d "$1/etc/seaweedfs"
printf '[leveldb2]\nenabled = true\ndir = "/data/filerldb2"\n' >"$1/etc/seaweedfs/filer.toml"
