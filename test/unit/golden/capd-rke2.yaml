---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: RKE2ControlPlane
metadata:
  name: management-control-plane
  namespace: management
  labels:
    coppice.dev/component: cluster
spec:
  replicas: 1
  version: v1.34.3+rke2r3
  rolloutStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: DevMachineTemplate
        name: management-control-plane-c527748973
  registrationMethod: control-plane-endpoint
  serverConfig:
    cni: calico
    clusterDomain: cluster.local
    tlsSan:
      - localhost
      - 127.0.0.1
    disableComponents:
      kubernetesComponents:
        - cloudController
    kubeAPIServer:
      extraArgs:
        - anonymous-auth=true
  agentConfig:
    kubelet:
      extraArgs:
        - eviction-hard=nodefs.available<0%,nodefs.inodesFree<0%,imagefs.available<0%
  gzipUserData: false
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: management-default
  namespace: management
  labels:
    coppice.dev/component: cluster
spec:
  clusterName: management
  replicas: 1
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: management
      cluster.x-k8s.io/deployment-name: management-default
  rollout:
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: 1
        maxUnavailable: 0
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: management
        cluster.x-k8s.io/deployment-name: management-default
    spec:
      clusterName: management
      version: v1.34.3+rke2r3
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: RKE2ConfigTemplate
          name: management-default-5102031d87
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: DevMachineTemplate
        name: management-default-c527748973
