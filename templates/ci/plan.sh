#!/bin/sh
# Validates every stack, and writes to plan.md how each differs from the commit $1. It needs no secret and no backend.
# That commit is rendered by its own version of Coppice, so the plan also shows what a new version would replace.
set -eu
base=$(mktemp -d)
trap 'rm -rf "$base"' EXIT
# In a pipe, a commit that is missing would go unnoticed, and every stack would look new.
git archive --output "$base/commit.tar" "$1"
tar -xf "$base/commit.tar" -C "$base"
[ ! -f "$base/package-lock.json" ] || (cd "$base" && npm ci --no-audit --no-fund)

set -- stacks/Pulumi.*.yaml
limit=$((64000 / $# > 4000 ? 64000 / $# : 4000))
# FAIL_ON blocks a merge request that does any of replace, delete and uninstall, unless LABELS has that word. Both are
# joined by commas. It cannot have drift, since no cluster is asked here. The schedule checks for that.
blocked=
for kind in $(printf %s "${FAIL_ON:-}" | tr , ' '); do
  case ",${LABELS:-}," in
    *",$kind,"*) ;;
    *) blocked=$blocked,$kind ;;
  esac
done
status=0
: >plan.md
for file; do
  npx coppice validate "$file"
  if [ ! -f "$base/$file" ]; then
    printf '## %s is a new stack\n\n' "$file" >>plan.md
  elif (cd "$base" && npx coppice render "$file" --own) >"$base/rendered.yaml"; then
    npx coppice plan "$file" --against "$base/rendered.yaml" --limit "$limit" --fail-on "${blocked#,}" >>plan.md || status=$?
  else
    # A merge request that mends the target branch must have a way through.
    printf '## %s has no plan\n\nIt does not render on the target branch. To merge anyway, add the label `unplanned`.\n\n' "$file" >>plan.md
    case ",${LABELS:-}," in
      *,unplanned,*) ;;
      *) status=2 ;;
    esac
  fi
done
for file in "$base"/stacks/Pulumi.*.yaml; do
  [ ! -f "$file" ] || [ -f "stacks/${file##*/}" ] || printf '## %s is removed, and its clusters keep running\n\n' "${file##*/}" >>plan.md
done
[ ! -f ci/pipeline.yaml ] || npx coppice pipeline write --check || status=1
exit "$status"
