# Variables: GITLAB_TOKEN (to comment), and for each stack, protected and scoped to the environment of its name,
# PULUMI_BACKEND_URL, PULUMI_CONFIG_PASSPHRASE, the backend's keys and the stack's own secrets.
# Schedules: an hourly one with COPPICE_SCHEDULE=pending, and one with COPPICE_SCHEDULE=checks for backups and drift.
include:
  - local: ci/stacks.gitlab-ci.yml

default:
  image: node:20
  before_script:
    - npm ci

variables:
  # The jobs compare commits, and check out earlier ones.
  GIT_DEPTH: "0"

plan:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # A merge request that uninstalls something needs the label `uninstall`. FAIL_ON also takes replace and delete.
    FAIL_ON: uninstall
  script:
    # A pipeline for merged results has the target's tip in it. Any other has only the point where the branch left it.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - LABELS=${CI_MERGE_REQUEST_LABELS:-} sh ci/plan.sh "$base" || status=$?
    - if [ -s plan.md ]; then npx coppice comment plan.md; fi
    - exit "${status:-0}"

# Every job in ci/stacks.gitlab-ci.yml extends this. Its runner must reach the stack's clusters.
.stack:
  stage: deploy
  timeout: 12h
  interruptible: false
