# Bare metal with RKE2, a bond, a storage VLAN and Longhorn. See docs/bare-metal.md.
config:
  coppice:cluster:
    infrastructure: capm3
    distribution: rke2
    os: suse
    version: v1.34.3+rke2r3
    endpoint: {type: virtualIp, address: 192.168.20.5}
    controlPlane:
      replicas: 3
      capm3: {hostSelector: {role: control-plane}}
    workers:
      storage:
        replicas: 3
        capm3: {hostSelector: {role: storage}}
        disks: [{device: /dev/sdb, mountPath: /mnt/longhorn}]
        nodeLabels: {node.longhorn.io/create-default-disk: config}
        nodeAnnotations:
          node.longhorn.io/default-disks-config: [{path: /mnt/longhorn, allowScheduling: true}]
    capm3:
      image:
        url: https://images.example.net/sles-15.qcow2
        checksum: https://images.example.net/sles-15.qcow2.sha256sum
      ironic: {address: 192.168.20.6, interface: bond0, bootstrapAddress: 192.168.20.2}
      dnsServers: [192.0.2.53]
      networks:
        primary: {subnet: 192.168.20.0/24, gateway: 192.168.20.1, start: 192.168.20.20, end: 192.168.20.59}
        storage: {subnet: 192.168.30.0/24, start: 192.168.30.20, end: 192.168.30.59}
      bonds:
        bond0: {interfaces: [eno1, eno2]}
      interfaces:
        primary: {device: bond0}
        storage: {device: bond0, vlan: 30}
      hostDefaults:
        bmc: {credentials: {secret: bmc}}
        rootDeviceHints: {deviceName: /dev/sda}
      hosts:
        server-1: {bootMac: "52:54:00:00:00:01", bmc: {address: "redfish-virtualmedia://192.0.2.11/redfish/v1/Systems/1"}, labels: {role: control-plane}}
        server-2: {bootMac: "52:54:00:00:00:02", bmc: {address: "redfish-virtualmedia://192.0.2.12/redfish/v1/Systems/1"}, labels: {role: control-plane}}
        server-3: {bootMac: "52:54:00:00:00:03", bmc: {address: "redfish-virtualmedia://192.0.2.13/redfish/v1/Systems/1"}, labels: {role: control-plane}}
        server-4: {bootMac: "52:54:00:00:00:04", bmc: {address: "redfish-virtualmedia://192.0.2.14/redfish/v1/Systems/1"}, labels: {role: storage}}
        server-5: {bootMac: "52:54:00:00:00:05", bmc: {address: "redfish-virtualmedia://192.0.2.15/redfish/v1/Systems/1"}, labels: {role: storage}}
        server-6: {bootMac: "52:54:00:00:00:06", bmc: {address: "redfish-virtualmedia://192.0.2.16/redfish/v1/Systems/1"}, labels: {role: storage}}
    units:
      longhorn:
        namespace: longhorn-system
        helm: {repository: https://charts.longhorn.io, chart: longhorn, version: 1.10.1}
        values:
          defaultSettings: {createDefaultDiskLabeledNodes: true}
  coppice:flux:
    persistentSources: {storageClass: longhorn}
  coppice:secrets:
    bmc: {env: BMC_CREDENTIALS} # user:password
