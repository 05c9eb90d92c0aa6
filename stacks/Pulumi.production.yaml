config:
  coppice:extends: [stacks/base.yaml]
  coppice:cluster:
    name: production
    protect: true
    controlPlane: { replicas: 3 }
    workers:
      default:
        replicas: 2
        nodeLabels: { example.net/preemptible: { $remove: true } }
        preCommands: { $add: [sysctl -w net.ipv4.tcp_keepalive_time=300] }
