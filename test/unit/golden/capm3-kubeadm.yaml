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
        maxSurge: 0
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: Metal3MachineTemplate
        name: management-control-plane-cfb28c502d
  kubeadmConfigSpec:
    initConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.name }}"
        kubeletExtraArgs:
          - name: node-labels
            value: metal3.io/uuid={{ ds.meta_data.uuid }}
        taints:
          - key: node-role.kubernetes.io/control-plane
            effect: NoSchedule
    joinConfiguration:
      nodeRegistration:
        name: "{{ ds.meta_data.name }}"
        kubeletExtraArgs:
          - name: node-labels
            value: metal3.io/uuid={{ ds.meta_data.uuid }}
        taints:
          - key: node-role.kubernetes.io/control-plane
            effect: NoSchedule
    files:
      - path: /etc/kubernetes/manifests/kube-vip.yaml
        permissions: "0644"
        content: |
          apiVersion: v1
          kind: Pod
          metadata:
            name: kube-vip
            namespace: kube-system
          spec:
            hostNetwork: true
            hostAliases:
              - ip: 127.0.0.1
                hostnames:
                  - kubernetes
            containers:
              - name: kube-vip
                image: ghcr.io/kube-vip/kube-vip:v1.2.3
                args:
                  - manager
                env:
                  - name: address
                    value: 192.168.20.5
                  - name: port
                    value: "6443"
                  - name: vip_subnet
                    value: "32"
                  - name: vip_arp
                    value: "true"
                  - name: vip_leaderelection
                    value: "true"
                  - name: cp_enable
                    value: "true"
                  - name: cp_namespace
                    value: kube-system
                  - name: vip_nodename
                    valueFrom:
                      fieldRef:
                        fieldPath: spec.nodeName
                securityContext:
                  capabilities:
                    add:
                      - NET_ADMIN
                      - NET_RAW
                    drop:
                      - ALL
                volumeMounts:
                  - name: kubeconfig
                    mountPath: /etc/kubernetes/admin.conf
            volumes:
              - name: kubeconfig
                hostPath:
                  path: /etc/kubernetes/admin.conf
                  type: File
    preKubeadmCommands:
      - "if [ -f /run/kubeadm/kubeadm.yaml ]; then sed -i 's#path: /etc/kubernetes/admin.conf#path: /etc/kubernetes/super-admin.conf#' /etc/kubernetes/manifests/kube-vip.yaml; fi"
    postKubeadmCommands:
      - "if [ -f /run/kubeadm/kubeadm.yaml ]; then sed -i 's#path: /etc/kubernetes/super-admin.conf#path: /etc/kubernetes/admin.conf#' /etc/kubernetes/manifests/kube-vip.yaml; fi"
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: management-storage
  namespace: management
  labels:
    coppice.dev/component: cluster
spec:
  clusterName: management
  replicas: 3
  selector:
    matchLabels:
      cluster.x-k8s.io/cluster-name: management
      cluster.x-k8s.io/deployment-name: management-storage
  rollout:
    strategy:
      type: RollingUpdate
      rollingUpdate:
        maxSurge: 0
        maxUnavailable: 1
  template:
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: management
        cluster.x-k8s.io/deployment-name: management-storage
    spec:
      clusterName: management
      version: v1.34.3
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: KubeadmConfigTemplate
          name: management-storage-356f026e9b
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: Metal3MachineTemplate
        name: management-storage-7b6da82c9f
