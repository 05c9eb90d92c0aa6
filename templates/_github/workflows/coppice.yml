# The environment `production` holds PULUMI_BACKEND_URL, PULUMI_CONFIG_PASSPHRASE and the backend's keys as secrets.
name: coppice
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]
  schedule:
    - cron: "45 */6 * * *"

permissions:
  contents: read

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - run: npm ci
      # The checkout is the merge of the pull request, whose first parent is the target branch.
      - run: sh ci/plan.sh HEAD^1
        env:
          # A pull request that uninstalls something needs the label `uninstall`. FAIL_ON also takes replace and delete.
          FAIL_ON: ${{ !contains(github.event.pull_request.labels.*.name, 'uninstall') && 'uninstall' || '' }}
      - if: ${{ !cancelled() && hashFiles('plan.md') != '' }}
        run: npx coppice comment plan.md
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.number }}

  # `up` after a merge, and the checks of backups and drift on the schedule. The runner must reach the clusters.
  stacks:
    if: github.event_name != 'pull_request'
    runs-on: self-hosted
    environment: production
    concurrency: coppice-${{ github.event_name }}
    timeout-minutes: 720
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci
      - run: |
          status=0
          for job in ${{ github.event_name == 'push' && 'up' || 'verify drift' }}; do
            sh ci/each-stack.sh "$job" || status=1
          done
          exit "$status"
        env:
          PULUMI_BACKEND_URL: ${{ secrets.PULUMI_BACKEND_URL }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
