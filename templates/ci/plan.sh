#!/bin/sh
# Validates every stack, and writes to plan.md how each differs from the commit $1. It needs no secret and no backend.
# That commit is rendered by its own version of Coppice, so the plan also shows what a new version would replace.
set -eu
base=$(mktemp -d)
git archive "$1" | tar -x -C "$base"
[ ! -f "$base/package-lock.json" ] || (cd "$base" && npm ci --no-audit --no-fund)

set -- stacks/Pulumi.*.yaml
limit=$((64000 / $# > 4000 ? 64000 / $# : 4000))
status=0
: >plan.md
for file; do
  npx coppice validate "$file"
  if [ -f "$base/$file" ]; then
    (cd "$base" && npx coppice render "$file" --own) >"$base/rendered.yaml"
    # FAIL_ON blocks a merge request that does any of replace, delete and uninstall; join them with commas.
    # It cannot have drift, since no cluster is asked here. The schedule checks for that.
    npx coppice plan "$file" --against "$base/rendered.yaml" --limit "$limit" --fail-on "${FAIL_ON:-}" >>plan.md || status=$?
  else
    printf '## %s is a new stack\n\n' "$file" >>plan.md
  fi
done
for file in "$base"/stacks/Pulumi.*.yaml; do
  [ ! -f "$file" ] || [ -f "stacks/${file##*/}" ] || printf '## %s is removed, and its clusters keep running\n\n' "${file##*/}" >>plan.md
done
exit "$status"
