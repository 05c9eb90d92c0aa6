---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: RKE2ControlPlane
metadata:
  name: management-control-plane
  namespace: management
  labels:
    coppice.dev/component: cluster
spec:
  replicas: 3
  version: v1.34.3+rke2r3
  rolloutStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: Metal3MachineTemplate
        name: management-control-plane-379c248b29
  registrationMethod: address
  registrationAddress: 192.168.20.5
  serverConfig:
    cni: calico
    clusterDomain: cluster.local
    disableComponents:
      kubernetesComponents:
        - cloudController
  agentConfig:
    nodeName: "{{ ds.meta_data.name }}"
    nodeLabels:
      - metal3.io/uuid={{ ds.meta_data.uuid }}
  files:
    - path: /var/lib/rancher/rke2/server/manifests/kube-vip.yaml
      permissions: "0644"
      content: |
        ---
        apiVersion: v1
        kind: ServiceAccount
        metadata:
          name: kube-vip
          namespace: kube-system
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRole
        metadata:
          name: kube-vip
        rules:
          - apiGroups:
              - ""
            resources:
              - nodes
            verbs:
              - get
              - list
              - watch
          - apiGroups:
              - coordination.k8s.io
            resources:
              - leases
            verbs:
              - get
              - list
              - watch
              - create
              - update
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: ClusterRoleBinding
        metadata:
          name: kube-vip
        roleRef:
          apiGroup: rbac.authorization.k8s.io
          kind: ClusterRole
          name: kube-vip
        subjects:
          - kind: ServiceAccount
            name: kube-vip
            namespace: kube-system
        ---
        apiVersion: apps/v1
        kind: DaemonSet
        metadata:
          name: kube-vip
          namespace: kube-system
        spec:
          selector:
            matchLabels:
              app.kubernetes.io/name: kube-vip
          template:
            metadata:
              labels:
                app.kubernetes.io/name: kube-vip
            spec:
              hostNetwork: true
              serviceAccountName: kube-vip
              priorityClassName: system-node-critical
              affinity:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms:
                      - matchExpressions:
                          - key: node-role.kubernetes.io/control-plane
                            operator: Exists
              tolerations:
                - operator: Exists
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
  gzipUserData: false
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
      version: v1.34.3+rke2r3
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: RKE2ConfigTemplate
          name: management-storage-e24b089a20
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: Metal3MachineTemplate
        name: management-storage-6511003161
