# OpenStack with RKE2, on a virtual IP of an existing network. See docs/openstack.md.
config:
  coppice:cluster:
    infrastructure: capo
    distribution: rke2
    os: suse
    version: v1.34.3+rke2r3
    endpoint: {type: virtualIp, address: 192.168.10.5}
    controlPlane: {replicas: 3}
    workers:
      default: {replicas: 2}
    capo:
      cloudsYaml: {secret: openstack}
      image: {name: sles-15}
      flavor: m1.large
      network: {name: mgmt, subnet: 192.168.10.0/24}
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
        helm: {repository: https://fluent.github.io/helm-charts, chart: fluent-bit, version: 0.54.x}
  coppice:secrets:
    openstack: {env: OS_CLOUDS_YAML}
    s3-access-key: {env: S3_ACCESS_KEY}
    s3-secret-key: {env: S3_SECRET_KEY}
