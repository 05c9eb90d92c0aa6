config:
  coppice:extends: [stacks/base.yaml]
  coppice:cluster:
    name: staging
