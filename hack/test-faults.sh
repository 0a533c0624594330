#!/usr/bin/env bash
# Usage: test-faults.sh REPLAY PACKAGE...
# Runs every fault point, or the one that REPLAY names, and counts them by domain and perturbation.
set -uo pipefail
pattern=^TestFaults
[ -z "$1" ] || pattern="^${1//\//\$/^}\$"
shift
log=$(mktemp)
trap 'rm -f "$log"' EXIT

QUINTET_FAULTS=all go test -count=1 -timeout=3h -v -run "$pattern" "$@" 2>&1 | tee "$log" |
  grep --line-buffered -vE '^=== |fault tally:|^ +--- PASS|no test files|no tests to run|^PASS$'
status=${PIPESTATUS[0]}

if ! grep -q 'fault tally:' "$log"; then
  echo "No fault point ran." >&2
  exit 1
fi
printf '\n%-10s %-12s %7s %7s\n' domain perturbation passed failed
sed -n 's/.*fault tally: //p' "$log" | awk '
  { key = sprintf("%-10s %-12s", $1, $2); seen[key]; count[key, $3]++ }
  END { for (key in seen) printf "%s %7d %7d\n", key, count[key, "passed"], count[key, "failed"] }' | sort
exit "$status"
