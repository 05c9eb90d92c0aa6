# Plans a pull request, with no secret. `npx coppice pipeline write` writes the workflows that reach the stacks.
name: coppice
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: ./.github/actions/setup
      # The checkout is the merge of the pull request, whose first parent is the target branch.
      - run: sh ci/plan.sh HEAD^1
        env:
          # A pull request that uninstalls something needs the label `uninstall`. FAIL_ON also takes replace and delete.
          # A fork's pull request may get no variables, so set the value here if you take those.
          FAIL_ON: ${{ vars.FAIL_ON || 'uninstall' }}
          LABELS: ${{ join(github.event.pull_request.labels.*.name, ',') }}
      - if: ${{ !cancelled() && hashFiles('plan.md') != '' }}
        run: npx coppice comment plan.md
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.number }}
