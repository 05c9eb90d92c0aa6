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
      maxSurge: 1
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: OpenStackMachineTemplate
        name: management-control-plane-12aa7be758
  registrationMethod: address
  registrationAddress: 192.168.10.5
  serverConfig:
    cni: calico
    clusterDomain: cluster.local
    cloudProviderName: external
    disableComponents:
      kubernetesComponents:
        - cloudController
    etcd:
      backupConfig:
        scheduleCron: 0 */6 * * *
        retention: "28"
        s3:
          endpoint: s3.example.net
          bucket: etcd
          folder: management
          s3CredentialSecret:
            name: management-backup-keys
            namespace: management
          enforceSslVerify: true
  agentConfig:
    nodeName: "{{ local_hostname }}"
    kubelet:
      extraArgs:
        - cloud-provider=external
        - provider-id=openstack:///{{ instance_id }}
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
                      value: 192.168.10.5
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
    - path: /etc/rancher/rke2/config.yaml.d/50-coppice-backup.yaml
      permissions: "0644"
      content: |
        etcd-s3-retention: 28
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
      version: v1.34.3+rke2r3
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: RKE2ConfigTemplate
          name: management-default-2456bc59fc
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: OpenStackMachineTemplate
        name: management-default-4a8985ab43
