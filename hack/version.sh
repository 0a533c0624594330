#!/bin/sh
# Prints the checkout's version in a form that is valid as a semantic version and as an image tag.
if described=$(git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null); then
  echo "$described"
elif commit=$(git describe --always --exclude '*' --dirty 2>/dev/null); then
  echo "v0.0.0-g$commit"
else
  echo v0.0.0-unknown
fi
