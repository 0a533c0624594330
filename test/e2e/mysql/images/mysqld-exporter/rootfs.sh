#!/usr/bin/env bash
# Fills the directory $1 with Debian's exporter. The package is only unpacked: installing it would start a service.
set -euo pipefail
root=$(cd "$(dirname "$0")/../../../../.." && pwd -P)
unpacked=$root/.tools/mysqld-exporter
program=$unpacked/usr/bin/prometheus-mysqld-exporter
if [ ! -x "$program" ]; then
  mkdir -p "$unpacked"
  (cd "$unpacked" && apt-get download -qq -o APT::Sandbox::User=root prometheus-mysqld-exporter && dpkg-deb --extract ./*.deb .)
fi
install -D -m 755 "$program" "$1/bin/mysqld_exporter"
"$root/test/e2e/images/copy-libraries.sh" "$1" "$program"
