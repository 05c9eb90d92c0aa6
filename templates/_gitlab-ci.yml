# Variables: GITLAB_TOKEN (to comment), and as protected variables PULUMI_BACKEND_URL, PULUMI_CONFIG_PASSPHRASE and
# the backend's keys. Add a pipeline schedule for the checks of backups and drift.
default:
  image: node:20
  before_script:
    - npm ci

plan:
  stage: test
  # A merge request that uninstalls something needs the label `uninstall`. FAIL_ON also takes replace and delete.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_LABELS =~ /(^|,)uninstall(,|$)/
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables:
        FAIL_ON: uninstall
  script:
    - git fetch --depth 1 origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - sh ci/plan.sh FETCH_HEAD || status=$?
    - if [ -s plan.md ]; then npx coppice comment plan.md; fi
    - exit "${status:-0}"

up:
  stage: deploy
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: coppice
  timeout: 12h
  script:
    - sh ci/each-stack.sh up

verify-backups:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - sh ci/each-stack.sh verify

check-drift:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - sh ci/each-stack.sh drift
