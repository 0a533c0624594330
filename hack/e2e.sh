#!/usr/bin/env bash
# Usage: e2e.sh check | run [go test flags]   Called by make e2e, which sets VERSION, REGISTRY, DOMAINS and BASE_TAGS.
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/.."

if [ "$1" = check ]; then
  if [ -z "${E2E_KUBECONFIG:-}" ]; then
    exec hack/node/cluster.sh check
  fi
  [ -r "$E2E_KUBECONFIG" ] || { echo "E2E_KUBECONFIG: cannot read $E2E_KUBECONFIG" >&2; exit 1; }
  [ "$REGISTRY" != localhost/quintet ] || { echo "With E2E_KUBECONFIG, set REGISTRY to one that the cluster pulls from." >&2; exit 1; }
  exit
fi
shift

images=(test/e2e/images/busybox)
packages=()
for domain in $DOMAINS; do
  for command in cmd/"$domain"-*; do images+=("$(basename "$command")"); done
  # An image that two domains use is a link in one of them.
  for image in test/e2e/"$domain"/images/*; do
    image=$(realpath --relative-to=. "$image")
    [[ " ${images[*]} " == *" $image "* ]] || images+=("$image")
  done
  packages+=("./test/e2e/$domain/...")
done
hack/images.sh build "${images[@]}"
go_test=(go test -tags "$BASE_TAGS,e2e" -count=1 -p=1 -parallel=4 -timeout=30m -v "$@")

if [ -n "${E2E_KUBECONFIG:-}" ]; then
  hack/images.sh push "${images[@]}"
  E2E_KUBECONFIG=$(realpath "$E2E_KUBECONFIG") exec "${go_test[@]}" "${packages[@]}"
fi

if ! hack/node/cluster.sh running; then
  trap 'hack/node/cluster.sh down' EXIT
  hack/node/cluster.sh up
fi
hack/images.sh load "${images[@]}"
# The operators side by side. That test stops the API server, so it is for the local node alone.
[ "${#packages[@]}" -lt 2 ] || packages+=(./test/e2e/suite)
# Only the test binaries join the node's network, which has no way out to a module proxy.
if ! E2E_KUBECONFIG=$PWD/.cluster/kubeconfig "${go_test[@]}" -exec "'$PWD/hack/node/cluster.sh' exec" "${packages[@]}"; then
  mkdir -p artifacts/node
  cp .cluster/log/* artifacts/node
  echo "Pod logs, events and the node's logs are in artifacts/." >&2
  exit 1
fi
