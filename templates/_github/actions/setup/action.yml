name: setup
description: Prepares every job of Coppice's workflows, after the checkout. Add here what else your runners need.
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 20
    - run: npm ci
      shell: bash
