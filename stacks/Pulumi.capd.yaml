# A management cluster in Docker, for trying things out. `npm start` runs it.
config:
  coppice:cluster:
    infrastructure: capd
    workers:
      default: {replicas: 1}
