import { nonEmpty, unique, when } from "../../../../lib/data";
import { required } from "../../../../lib/errors";
import type { Field } from "../../../../lib/kinds";
import { asKind, object, secret } from "../../../../lib/objects";
import { caAccess, proxyAccess } from "../../../../lib/pod-access";
import { API_PORT, apiAddressOf, poolsOf } from "../../../model/cluster";
import { type Infrastructure, INFRASTRUCTURE_GROUP } from "../../../model/infrastructure";
import { check } from "./checks";
import { cloudController } from "./cloud-controller";
import { lifecycle } from "./lifecycle";
import { ownServerGroupOf, serverGroupObjects, virtualIpObjects } from "./orc";
import { clusterReleases, releases } from "./releases";
import { fateOfData, review } from "./review";
import {
  type Capo,
  cloudOf,
  cloudSecretOf,
  hasExistingNetwork,
  hasServiceLoadBalancers,
  type Machine,
  machineSettings,
  type NameOrId,
  type Own,
  settings,
} from "./settings";

const API = `${INFRASTRUCTURE_GROUP}/v1beta1`;

type Spec = Field<"OpenStackCluster", "spec">;
type Rule = Field<"OpenStackCluster", "spec.managedSecurityGroups.allNodesSecurityGroupRules[]">;

const param = (ref: NameOrId): { id: string } | { filter: { name?: string } } =>
  ref.id === undefined ? { filter: { name: ref.name } } : { id: ref.id };

const rule = (name: string, protocol: string, port?: number): Rule => ({
  name,
  direction: "ingress",
  etherType: "IPv4",
  protocol,
  portRangeMin: port,
  portRangeMax: port,
});

/** CAPO itself opens the API, etcd, the kubelet and the node ports. */
function securityGroups(cluster: Capo): Spec["managedSecurityGroups"] {
  const { registration, calicoTunnel } = cluster.distribution;
  // Calico tunnels with IP-in-IP (protocol 4) and BGP, or with VXLAN and Typha.
  const calico =
    calicoTunnel === "vxlan"
      ? [rule("calico-vxlan", "udp", 4789), rule("calico-typha", "tcp", 5473)]
      : [rule("calico-bgp", "tcp", 179), rule("calico-ipip", "4")];
  return {
    allowAllInClusterTraffic: cluster.own.allowAllInClusterTraffic ?? cluster.cni === "none",
    allNodesSecurityGroupRules:
      cluster.cni === "none"
        ? undefined
        : calico.map((item): Rule => ({ ...item, remoteManagedGroups: ["controlplane", "worker"] })),
    // Like the API, registration arrives through the load balancer or the floating IP, whose source is in no group.
    controlPlaneNodesSecurityGroupRules: registration && [
      rule(`${cluster.settings.distribution}-registration`, "tcp", registration.port),
    ],
    // OVN keeps the client's address, and CAPO opens the node ports only to the machines' subnet.
    workerNodesSecurityGroupRules:
      cluster.own.loadBalancerProvider === "ovn" && hasServiceLoadBalancers(cluster)
        ? ["tcp", "udp"].map((protocol): Rule => ({
            ...rule(`node-ports-${protocol}`, protocol, 30000),
            portRangeMax: 32767,
          }))
        : undefined,
  };
}

function endpointSpec(cluster: Capo): Partial<Spec> {
  const { endpoint, own } = cluster;
  const { registration } = cluster.distribution;
  if (endpoint.type === "virtualIp")
    return {
      controlPlaneEndpoint: { host: required(apiAddressOf(cluster), "endpoint.address"), port: API_PORT },
      apiServerFixedIP: endpoint.address,
      disableAPIServerFloatingIP: true,
    };
  return {
    apiServerLoadBalancer: {
      enabled: true,
      provider: own.loadBalancerProvider,
      additionalPorts: registration && [registration.port],
    },
    apiServerFixedIP: endpoint.address,
    apiServerFloatingIP: endpoint.floatingIp,
    // An address without a floating IP means that the API is reached on the machines' own network.
    disableAPIServerFloatingIP: endpoint.floatingIp === undefined && endpoint.address !== undefined ? true : undefined,
  };
}

function networkSpec(cluster: Capo): Partial<Spec> {
  const { network = {}, externalNetwork } = cluster.own;
  const external = externalNetwork && param(externalNetwork);
  if (!hasExistingNetwork(cluster))
    return {
      managedSubnets: [{ cidr: required(network.subnet, "capo.network.subnet"), dnsNameservers: network.dnsServers }],
      externalNetwork: external,
    };
  return {
    network: param(network),
    subnets: network.subnet === undefined ? undefined : [{ filter: { cidr: network.subnet } }],
    externalNetwork: external,
    // Otherwise CAPO looks for one, and fails in a cloud that has several.
    disableExternalNetwork: !external && cluster.endpoint.address !== undefined ? true : undefined,
  };
}

/** Machines are OpenStack servers. */
export const capo: Infrastructure<Own, Machine> = {
  releases,
  clusterReleases,
  clusterKind: "OpenStackCluster",
  settings,
  machineSettings,
  defaults: { disposable: false, maxSurge: 1, nodeStartupSeconds: 1200, unhealthySeconds: 600 },
  runsCloudInit: true,
  // Nova takes 65,535 bytes of base64.
  maxUserDataBytes: 49_149,
  nodeIdentity: {
    name: "{{ local_hostname }}",
    kubeletArgs: { "cloud-provider": "external", "provider-id": "openstack:///{{ instance_id }}" },
  },
  lifecycle,
  subnets: ({ network }) => (network?.subnet === undefined ? [] : [network.subnet]),
  check,
  review,
  fateOfData,
  cloudController,
  provides: (cluster) => when(hasServiceLoadBalancers(cluster), "load balancers for Services"),
  failureDomain: ({ machine }) => machine.failureDomain,

  kinds: { ServerGroup: { isPruned: true } },
  causes: [
    [/^machine\.sshKeyName/, "keyPair"],
    [/^machine\.additionalBlockDevices/, "volumes"],
  ],

  identity(cluster) {
    const { apiServerFixedIP, apiServerFloatingIP, apiServerLoadBalancer, network, subnets, managedSubnets } =
      asKind(cluster, "OpenStackCluster")?.spec ?? {};
    return {
      endpoint: { apiServerFixedIP, apiServerFloatingIP, loadBalancer: apiServerLoadBalancer?.enabled },
      "capo.network": { network, subnets, created: managedSubnets?.[0]?.cidr },
    };
  },

  access(release, { clusters, proxy, ca, reveal }) {
    const namespace = releases[release]?.namespace ?? "";
    const own = clusters.filter(({ infrastructure }) => infrastructure === capo).map(({ site }) => site.extraCaCerts);
    const authorities = unique([ca, ...own]).filter((pem) => pem !== undefined);
    return [proxyAccess(namespace, proxy, reveal), caAccess(namespace, authorities.join("") || undefined)];
  },

  cluster(cluster, reveal) {
    const { name, own, controlPlane } = cluster;
    const zone = controlPlane.machine.failureDomain;
    const zones = own.controlPlaneFailureDomains ?? (zone === undefined ? undefined : [zone]);
    // CAPO and ORC take `cacert` as their only root. They get `extraCaCerts` as a file beside the public ones.
    const credentials = { "clouds.yaml": reveal(required(own.cloudsYaml, "capo.cloudsYaml")), cacert: own.ca };
    return {
      object: object(
        API,
        "OpenStackCluster",
        { name, namespace: name },
        {
          spec: {
            identityRef: { type: "Secret", name: cloudSecretOf(cluster), cloudName: cloudOf(cluster) },
            ...networkSpec(cluster),
            ...endpointSpec(cluster),
            managedSecurityGroups: securityGroups(cluster),
            controlPlaneAvailabilityZones: zones,
            controlPlaneOmitAvailabilityZone: zones ? undefined : true,
          },
        },
      ),
      support: [
        secret({ name: cloudSecretOf(cluster), namespace: name }, credentials),
        ...virtualIpObjects(cluster),
        ...serverGroupObjects(cluster),
      ],
    };
  },

  machineTemplate(cluster, pool) {
    const { name, endpoint } = cluster;
    const { objectName, machine, isControlPlane } = pool;
    const spec = {
      flavor: machine.flavor,
      image: param(required(machine.image, "capo.image")),
      sshKeyName: machine.keyPair,
      rootVolume: machine.rootVolume,
      additionalBlockDevices: machine.volumes?.map(({ name, sizeGiB, type }) => ({
        name,
        sizeGiB,
        storage: { type: "Volume" as const, volume: nonEmpty({ type }) },
      })),
      serverGroup: machine.serverGroup && param({ name: ownServerGroupOf(cluster, pool), ...machine.serverGroup }),
      securityGroups: machine.securityGroups?.map(param),
      // Neutron drops traffic for an address that the port does not own.
      ports:
        isControlPlane && endpoint.type === "virtualIp"
          ? [{ allowedAddressPairs: [{ ipAddress: required(endpoint.address, "endpoint.address") }] }]
          : undefined,
    };
    return {
      template: object(
        API,
        "OpenStackMachineTemplate",
        { name: objectName, namespace: name },
        { spec: { template: { spec } } },
      ),
    };
  },

  downloads: (cluster) => ({
    other: poolsOf(cluster).map(({ machine }) => `Glance image ${machine.image?.name ?? machine.image?.id ?? ""}`),
  }),
};
