#!/bin/sh
# `up` repairs and updates the stacks one at a time, and stops at the first failure.
# `verify` restores every cluster's newest backup into a throw-away etcd, and checks it.
# `drift` fails if a cluster differs from what was applied, or does not answer.
# STACKS gives the names and their order; by default it is every stack.
set -eu
# The backend and the passphrase must outlive this runner.
: "${PULUMI_BACKEND_URL:?is not set}"
status=0
for stack in ${STACKS:-$(find stacks -name 'Pulumi.*.yaml' | sed 's/.*Pulumi\.\(.*\)\.yaml/\1/' | sort)}; do
  case $1 in
    up) npx coppice start "$stack" ;;
    verify) npx coppice backup verify "$stack" --all --restore || status=1 ;;
    drift) npx coppice plan "$stack" --fail-on drift || status=1 ;;
    *) echo "usage: $0 up|verify|drift" >&2 && exit 1 ;;
  esac
done
exit "$status"
