#!/usr/bin/env bash
# Usage: images.sh build|push|load NAME...
# NAME is a binary in bin/, or the directory of a test image: a Dockerfile beside a rootfs.sh, which fills the
# directory that it is given. Images are tagged with VERSION and with "dev", the charts' default in a clone.
set -euo pipefail
cd "$(dirname "$0")/.."
: "${VERSION:=$(hack/version.sh)}" "${REGISTRY:=localhost/quintet}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
umask 022

find_builder() {
  local candidate
  for candidate in ${BUILDER:-docker podman buildah}; do
    if "$candidate" info >/dev/null 2>&1; then echo "$candidate"; return; fi
  done
  echo "Images need a working docker, podman or buildah; none answered 'info'." >&2
  exit 1
}

stage_binary() {
  local binary=$1 context=$2
  hack/install-tools.sh image-data
  install -D -m 644 .tools/image-data/ssl/cacert.pem "$context/base/etc/ssl/certs/ca-certificates.crt"
  install -D -m 644 LICENSE "$context/base/LICENSE"
  install -d "$context/base/usr/share"
  cp -rL .tools/image-data/share/zoneinfo "$context/base/usr/share/"
  chmod -R a+rX "$context/base"
  install -D -m 755 "bin/$binary" "$context/program/$binary"
  ln -s "$binary" "$context/program/entrypoint"
  cp Dockerfile "$context"
}

build() {
  local name=$1 image=$2 context=$scratch/context arguments=()
  rm -rf "$context"
  mkdir -p "$context/rootfs"
  if [[ $name == */* ]]; then
    "$name/rootfs.sh" "$context/rootfs"
    cp "$name/Dockerfile" "$context"
  else
    stage_binary "$name" "$context"
    arguments=(--build-arg "BINARY=$name" --build-arg "VERSION=$VERSION" --build-arg "REVISION=$(git rev-parse HEAD 2>/dev/null || true)")
  fi
  "$builder" build --quiet "${arguments[@]}" --tag "$image:$VERSION" --tag "$image:dev" "$context" >/dev/null
}

load() {
  local image=$1 archive=$scratch/image.tar
  rm -f "$archive"
  if [ "$builder" = buildah ]; then
    buildah push --quiet "$image:$VERSION" "docker-archive:$archive:$image:$VERSION"
  else
    "$builder" save --output "$archive" "$image:$VERSION"
  fi
  hack/node/cluster.sh ctr images import - <"$archive" >/dev/null
  hack/node/cluster.sh ctr images tag --force "$image:$VERSION" "$image:dev" >/dev/null
}

action=$1
shift
builder=$(find_builder)
for name; do
  image=$REGISTRY/$(basename "$name")
  echo "$action $image:$VERSION"
  case $action in
    build) build "$name" "$image" ;;
    load) load "$image" ;;
    push) "$builder" push "$image:$VERSION"; "$builder" push "$image:dev" ;;
    *) echo "unknown action $action" >&2; exit 2 ;;
  esac
done
