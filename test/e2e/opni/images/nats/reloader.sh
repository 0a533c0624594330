#!/bin/sh
# Usage: reloader -config FILE -pid FILE   Sends SIGHUP to the server whenever its configuration changes.
[ "$1 $3" = "-config -pid" ] || exit 2
last=$(cat "$2")
while sleep 1; do
  now=$(cat "$2")
  [ "$now" = "$last" ] || { kill -HUP "$(cat "$4")" && last=$now; }
done
