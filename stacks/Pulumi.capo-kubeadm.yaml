# OpenStack with kubeadm, behind Octavia, on a network of its own. See docs/openstack.md.
config:
  coppice:cluster:
    infrastructure: capo
    distribution: kubeadm
    os: ubuntu
    version: v1.34.3
    endpoint: {type: loadBalancer, floatingIp: 203.0.113.10}
    controlPlane: {replicas: 3}
    workers:
      default: {replicas: 2, capo: {flavor: m1.xlarge}}
    capo:
      cloudsYaml: {secret: openstack}
      image: {name: ubuntu-2404-kube-v1.34.3}
      flavor: m1.large
      rootVolume: {sizeGiB: 50}
      network: {subnet: 192.168.10.0/24, dnsServers: [192.0.2.53]}
      externalNetwork: {name: public}
    backup:
      s3:
        endpoint: s3.example.net
        bucket: etcd
        accessKey: {secret: s3-access-key}
        secretKey: {secret: s3-secret-key}
    units:
      cinder-csi:
        namespace: kube-system
        helm: {repository: https://kubernetes.github.io/cloud-provider-openstack, chart: openstack-cinder-csi, version: 2.34.x}
        values:
          secret: {enabled: true, create: false, hostMount: false, name: cloud-config}
      logging:
        enabled: false
        helm: {repository: https://fluent.github.io/helm-charts, chart: fluent-bit, version: 0.54.x}
  coppice:secrets:
    openstack: {env: OS_CLOUDS_YAML}
    s3-access-key: {env: S3_ACCESS_KEY}
    s3-secret-key: {env: S3_SECRET_KEY}
