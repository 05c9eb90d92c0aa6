import { rootCertificates } from "node:tls";
import { lines, unique, when } from "../../../../lib/data";
import { required } from "../../../../lib/errors";
import type { Field } from "../../../../lib/kinds";
import { isHostIn } from "../../../../lib/network";
import { configMap, edit, type KubeObject, object } from "../../../../lib/objects";
import { CONTROL_PLANE_ROLE } from "../../../../lib/pods";
import { type Pool, poolsOf } from "../../../model/cluster";
import type { Host } from "../../../model/lifecycle";
import { deviceFor } from "./links";
import type { Capm3, Ironic, Machine } from "./settings";

export const IRONIC_VERSION = "35.0";
/** Ironic's API, and its image server. */
export const IRONIC_PORTS = [6385, 6180];
export const IRONIC = { name: "ironic", namespace: "baremetal-operator-system" };
/** The operator reads only Secrets and ConfigMaps with this label. */
const READABLE = { "environment.metal3.io/ironic-standalone-operator": "true" };
const TRUSTED_CA = { kind: "ConfigMap", name: "ironic-trusted-ca" } as const;

/** Labels that the kubelet sets, of which the stack knows nothing. */
const KUBELET_LABEL = /^(kubernetes\.io|metal3\.io)\//;

/** The management cluster's pools whose nodes can take Ironic's pod, which tolerates no taint. */
export const ironicPoolsOf = (cluster: Capm3): Pool<Machine>[] =>
  poolsOf(cluster).filter(
    ({ isControlPlane, taints = [], nodeLabels }) =>
      cluster.isManagement &&
      (!isControlPlane || cluster.schedulable) &&
      taints.every(({ effect }) => effect === "PreferNoSchedule") &&
      Object.entries(cluster.own.ironic?.nodeSelector ?? {}).every(
        ([key, value]) =>
          nodeLabels[key] === value || KUBELET_LABEL.test(key) || (key === CONTROL_PLANE_ROLE && isControlPlane),
      ),
  );

/** What `ironic.interface` is called on the nodes of each pool that may run Ironic. */
export function ironicDevicesOf(cluster: Capm3, ironic: Ironic): { pool: Pool<Machine>; device: string | undefined }[] {
  const pools = ironicPoolsOf(cluster).filter(({ replicas }) => replicas > 0);
  // With no such pool, nodeSelector names labels that something other than the stack sets.
  return (pools.length > 0 ? pools : poolsOf(cluster)).map((pool) => ({
    pool,
    device: deviceFor(cluster, pool, ironic.interface, ironic.address),
  }));
}

function dhcpOf(
  clusters: readonly Capm3[],
  { subnet, start, end, gateway, dnsServer }: NonNullable<Ironic["dhcp"]>,
): Field<"Ironic", "spec.networking.dhcp"> {
  const gateways = clusters.flatMap(({ own }) =>
    Object.values(own.networks ?? {}).flatMap((item) => item.gateway ?? []),
  );
  return {
    networkCIDR: subnet,
    rangeBegin: start,
    rangeEnd: end,
    gatewayAddress: gateway ?? gateways.find((address) => isHostIn(subnet, address)),
    dnsAddress: dnsServer ?? clusters.flatMap(({ own }) => own.dnsServers ?? [])[0],
  };
}

/** Ironic trusts this file alone, so it holds the public authorities too. */
function trustedCa(clusters: readonly Capm3[]): KubeObject[] {
  const own = unique(clusters.flatMap(({ site }) => site.extraCaCerts ?? []));
  const metadata = { name: TRUSTED_CA.name, namespace: IRONIC.namespace, labels: READABLE };
  return when(own.length > 0, configMap(metadata, { "ca.crt": own.join("") + lines(...rootCertificates) }));
}

/** Points the Bare Metal Operator at the Ironic object, in place of upstream's development addresses. */
export const useIronicObject = (objects: KubeObject[]): KubeObject[] =>
  edit(objects, "ConfigMap", "ironic", (settings) => {
    settings.data = { IRONIC_NAME: IRONIC.name, IRONIC_NAMESPACE: IRONIC.namespace };
  });

/** Ironic, with its certificate. Its operator runs it on the host network. */
export function ironicObjects(clusters: readonly Capm3[], host: Host): KubeObject[] {
  const ironic = clusters.find(({ own }) => own.ironic)?.own.ironic;
  if (!ironic) return [];
  const { address, bootstrapAddress, dhcp, ramdisk } = ironic;
  const serveDhcp = dhcp && dhcpOf(clusters, dhcp);
  const management = clusters.find(({ isManagement }) => isManagement);
  const device = management && ironicDevicesOf(management, ironic).find((item) => item.device)?.device;
  const networking = {
    // kind's node is a container, so hosts are given the address that forwards to it.
    kind: { externalIP: bootstrapAddress },
    existing: { ipAddress: bootstrapAddress, dhcp: serveDhcp },
    management: {
      ipAddress: address,
      interface: device ?? ironic.interface,
      ipAddressManager: "keepalived" as const,
      dhcp: serveDhcp,
    },
  }[host];
  const service = `${IRONIC.name}.${IRONIC.namespace}.svc`;
  const secretName = "ironic-tls";
  const authorities = trustedCa(clusters);
  return [
    ...authorities,
    object("cert-manager.io/v1", "Issuer", IRONIC, { spec: { selfSigned: {} } }),
    object("cert-manager.io/v1", "Certificate", IRONIC, {
      spec: {
        secretName,
        secretTemplate: { labels: READABLE },
        issuerRef: { name: IRONIC.name },
        commonName: IRONIC.name,
        dnsNames: [service, `${service}.cluster.local`],
        ipAddresses: [host === "management" ? address : required(bootstrapAddress, "ironic.bootstrapAddress")],
      },
    }),
    object("ironic.metal3.io/v1alpha1", "Ironic", IRONIC, {
      spec: {
        version: IRONIC_VERSION,
        networking,
        nodeSelector: host === "management" ? ironic.nodeSelector : undefined,
        tls: {
          certificateName: secretName,
          // Few BMCs can be taught a private authority.
          disableVirtualMediaTLS: true,
          ...(authorities.length > 0 && { trustedCA: TRUSTED_CA, bmcCA: TRUSTED_CA }),
        },
        // Ironic would turn on a server that someone has shut down, even while its host is paused for a restore.
        extraConfig: [{ group: "conductor", name: "force_power_state_during_sync", value: "false" }],
        deployRamdisk: ramdisk && { disableDownloader: true },
        overrides: ramdisk && { agentImages: [ramdisk] },
      },
    }),
  ];
}
