# Bare metal with Canonical Kubernetes, on three servers. See docs/bare-metal.md.
config:
  coppice:cluster:
    infrastructure: capm3
    distribution: ck8s
    os: ubuntu
    version: v1.34.3
    endpoint: {type: virtualIp, address: 192.168.20.5}
    controlPlane:
      replicas: 3
      capm3: {hostSelector: {role: control-plane}}
    capm3:
      image:
        url: https://images.example.net/ubuntu-2404.qcow2
        checksum: https://images.example.net/ubuntu-2404.qcow2.sha256sum
      ironic: {address: 192.168.20.6, interface: eno1, bootstrapAddress: 192.168.20.2}
      dnsServers: [192.0.2.53]
      networks:
        primary: {subnet: 192.168.20.0/24, gateway: 192.168.20.1, start: 192.168.20.20, end: 192.168.20.59}
      interfaces:
        primary: {device: eno1}
      hostDefaults:
        bmc: {credentials: {secret: bmc}}
        rootDeviceHints: {deviceName: /dev/sda}
      hosts:
        server-1: {bootMac: "52:54:00:00:00:01", bmc: {address: "redfish-virtualmedia://192.0.2.11/redfish/v1/Systems/1"}, labels: {role: control-plane}}
        server-2: {bootMac: "52:54:00:00:00:02", bmc: {address: "redfish-virtualmedia://192.0.2.12/redfish/v1/Systems/1"}, labels: {role: control-plane}}
        server-3: {bootMac: "52:54:00:00:00:03", bmc: {address: "redfish-virtualmedia://192.0.2.13/redfish/v1/Systems/1"}, labels: {role: control-plane}}
  coppice:secrets:
    bmc: {env: BMC_CREDENTIALS} # user:password
