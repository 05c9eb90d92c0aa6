---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: management-control-plane
  namespace: management
  labels:
    coppice.dev/component: cluster
spec:
  replicas: 1
  version: v1.34.3
  rollout:
    before:
      certificatesExpiryDays: 60
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: 1
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: DevMachineTemplate
        name: management-control-plane-c527748973
  kubeadmConfigSpec:
    clusterConfiguration:
      apiServer:
        certSANs:
          - localhost
          - 127.0.0.1
    initConfiguration:
      nodeRegistration:
        kubeletExtraArgs:
          - name: eviction-hard
            value: nodefs.available<0%,nodefs.inodesFree<0%,imagefs.available<0%
        taints:
          - key: node-role.kubernetes.io/control-plane
            effect: NoSchedule
    joinConfiguration:
      nodeRegistration:
        kubeletExtraArgs:
          - name: eviction-hard
            value: nodefs.available<0%,nodefs.inodesFree<0%,imagefs.available<0%
        taints:
          - key: node-role.kubernetes.io/control-plane
            effect: NoSchedule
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
      version: v1.34.3
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: management-default-77092f1483
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: DevMachineTemplate
        name: management-default-c527748973
