#!/usr/bin/env bash
# Usage: cluster.sh check | up | down | running | outage SECONDS | exec COMMAND... | ctr ARGUMENT...
# A real one-node cluster in namespaces of its own, with no route out. Its state is in .cluster.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
state=$root/.cluster
PATH=$root/.tools/kubernetes/bin:$PATH:/usr/sbin:/sbin

fail() { echo "$*" >&2; exit 1; }

require_root() {
  [ "$(id -u)" = 0 ] || fail "The local node needs root. Use sudo, or give make e2e a cluster: E2E_KUBECONFIG=... REGISTRY=..."
}

check() {
  local program
  require_root
  for program in containerd ctr runc iptables conntrack ip busybox openssl unshare nsenter; do
    command -v "$program" >/dev/null || fail "$program is missing. On Debian or Ubuntu, run hack/install-packages.sh."
  done
  [ -x /usr/lib/cni/bridge ] || [ -x /opt/cni/bin/bridge ] || fail "The CNI plugins are missing. On Debian or Ubuntu, run hack/install-packages.sh."
}

# The PID of the node's first process. Its name is checked, because the number may be reused after a reboot.
node_pid() {
  local pid
  pid=$(cat "$state/pid" 2>/dev/null) && grep -qsF "$root/hack/node/init.sh" "/proc/$pid/cmdline" && echo "$pid"
}

enter() {
  local pid
  pid=$(node_pid) || fail "The node is not running: make cluster"
  exec nsenter --target "$pid" "$@"
}

# Prints the cgroups that hold the node, so that all it creates can be found and removed.
node_cgroups() {
  local name=quintet-$$ parent controller
  if [ ! -e /sys/fs/cgroup/cgroup.controllers ]; then
    for controller in cpu cpuacct cpuset memory devices freezer blkio pids; do
      echo "$(realpath "/sys/fs/cgroup/$controller")$(awk -F: -v c="$controller" '$2 ~ "(^|,)" c "(,|$)" { print $3 }' /proc/self/cgroup)/$name"
    done | sort -u
    return
  fi
  # In v2, only a cgroup that already hands these controllers down will do: enabling them would change the host.
  parent=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
  until [ "$(grep -owE 'cpuset|cpu|memory|pids' "$parent/cgroup.subtree_control" | wc -l)" = 4 ]; do
    [ "$(realpath "$parent")" != /sys/fs/cgroup ] ||
      fail "No cgroup hands down cpuset, cpu, memory and pids. Try: systemd-run --scope -p Delegate=yes make ..."
    parent=$(dirname "$parent")
  done
  echo "$parent/$name"
}

start() {
  local cgroup file
  node_cgroups >"$state/cgroups"
  while read -r cgroup; do
    mkdir "$cgroup"
    for file in cpuset.cpus cpuset.mems; do
      [ ! -e "$cgroup/cpuset.mem_hardwall" ] || cat "$cgroup/../$file" >"$cgroup/$file"
    done
  done <"$state/cgroups"
  setsid unshare --net --mount --pid --uts --ipc --fork --kill-child --mount-proc \
    "$root/hack/node/init.sh" </dev/null >"$state/log/init" 2>&1 &
  await "the node's first process" record_pid $!
}

record_pid() {
  pgrep -P "$1" >"$state/pid" && node_pid
}

await() {
  local what=$1 deadline=$((SECONDS + ${NODE_TIMEOUT:-300}))
  shift
  until "$@" >/dev/null 2>&1; do
    if [ "$SECONDS" -gt "$deadline" ] || { [ -s "$state/pid" ] && [ "$1" != record_pid ] && ! node_pid >/dev/null; }; then
      tail -n 15 "$state"/log/* >&2
      fail "Gave up waiting for $what. Run make cluster-down."
    fi
    sleep 0.5
  done
}

up() {
  check
  if ! node_pid >/dev/null; then
    down
    "$root/hack/install-tools.sh" kubernetes etcd coredns
    install -d -m 700 "$state" "$state/log"
    (cd "$root" && CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o "$state/storage" ./hack/node/storage)
    REGISTRY=localhost/quintet "$root/hack/images.sh" build test/e2e/images/pause
    echo "Starting the node"
    start
    await containerd "$0" ctr version
    REGISTRY=localhost/quintet "$root/hack/images.sh" load test/e2e/images/pause
  fi
  await "the node" "$0" exec kubectl wait --for=condition=Ready node/quintet --timeout=5s
  await "the default service account" "$0" exec kubectl get serviceaccount default
  await "the storage class" "$0" exec kubectl get storageclass local
  await "cluster DNS" "$0" exec busybox nslookup -type=a kubernetes.default.svc.cluster.local 10.244.0.1
  cat <<EOF
The node is Ready. It has a network of its own; reach it, as root, with:
  hack/node/cluster.sh exec kubectl get nodes      (or helm, or bash)
  make images && hack/images.sh load mysql-operator mysql-agent
Remove it with make cluster-down.
EOF
}

down() {
  local pid cgroup
  [ -e "$state" ] || return 0
  require_root
  # The kernel ends every process of a PID namespace with its first, and their mounts and network with them.
  if pid=$(node_pid); then kill -KILL "$pid"; fi
  rm -f "$state/pid"
  touch "$state/cgroups"
  while read -r cgroup; do
    [ ! -d "$cgroup" ] || await "the node's processes to end" find "$cgroup" -depth -type d -delete
  done <"$state/cgroups"
  rm -rf --one-file-system "$state"
}

# Kills the API server and keeps it down. Its PID is one of the node's own namespace.
outage() {
  trap 'rm -f "$state/hold-kube-apiserver"' EXIT
  touch "$state/hold-kube-apiserver"
  (enter --pid -- busybox kill -KILL "$(cat "$state/pid-kube-apiserver")")
  sleep "$1"
}

action=${1:-}
shift || true
case $action in
  check | up | down) "$action" ;;
  outage) outage "${1:?how many seconds?}" ;;
  running) node_pid >/dev/null ;;
  exec) KUBECONFIG=$state/kubeconfig PATH=$root/.tools/helm/bin:$PATH enter --net -- "$@" ;;
  ctr) enter --mount -- ctr --namespace k8s.io "$@" ;;
  *) fail "Usage: $0 check | up | down | running | outage SECONDS | exec COMMAND... | ctr ARGUMENT..." ;;
esac
