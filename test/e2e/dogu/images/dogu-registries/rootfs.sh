#!/bin/sh
exec go build -C "$(dirname "$0")" -ldflags="-s -w" -o "$1/dogu-registries" .
