# What the environments staging and production share. `coppice settings production` shows the result.
config:
  coppice:cluster:
    infrastructure: capd
    version: v1.34.3
    kubeletArgs: { max-pods: 200 }
    preCommands: [sysctl -w net.core.somaxconn=4096]
    workers:
      default: { replicas: 1, nodeLabels: { example.net/preemptible: "true" } }
