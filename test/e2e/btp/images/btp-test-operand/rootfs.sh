#!/usr/bin/env bash
# Fills the directory $1 with the test operand.
set -euo pipefail
CGO_ENABLED=0 go build -C "$(dirname "$0")" -ldflags='-s -w' -o "$(realpath "$1")/operand" .
