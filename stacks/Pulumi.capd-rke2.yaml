# RKE2 in Docker. The nodes download RKE2 as they start, so they need the internet or a proxy.
config:
  coppice:cluster:
    infrastructure: capd
    distribution: rke2
    version: v1.34.3+rke2r3
    workers:
      default: {replicas: 1}
