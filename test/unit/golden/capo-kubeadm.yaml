---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: management-control-plane
  namespace: management
  labels:
    coppice.dev/component: cluster
spec:
  replicas: 3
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
        kind: OpenStackMachineTemplate
        name: management-control-plane-907b43e161
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager:
        extraArgs:
          - name: cloud-provider
            value: external
    initConfiguration:
      nodeRegistration:
        name: "{{ local_hostname }}"
        kubeletExtraArgs:
          - name: cloud-provider
            value: external
          - name: provider-id
            value: openstack:///{{ instance_id }}
        taints:
          - key: node-role.kubernetes.io/control-plane
            effect: NoSchedule
    joinConfiguration:
      nodeRegistration:
        name: "{{ local_hostname }}"
        kubeletExtraArgs:
          - name: cloud-provider
            value: external
          - name: provider-id
            value: openstack:///{{ instance_id }}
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
  replicas: 2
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
          name: management-default-7379ca88c7
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: OpenStackMachineTemplate
        name: management-default-946f57871d
