#!/bin/sh
# Replaces the machines of the stack $1 that wait for a maintenance window, if that window is open.
# It checks out the commit that was last deployed to the stack, since nobody may have approved a later one.
set -eu
commit=$(npx coppice pipeline pending-commit "${1:?name a stack}")
[ -n "$commit" ] || exit 0
if [ "$commit" != "$(git rev-parse HEAD)" ]; then
  git checkout --quiet --detach "$commit"
  npm ci --no-audit --no-fund
fi
exec npx coppice pipeline pending "$1"
