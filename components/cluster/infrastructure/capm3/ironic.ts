import { edit, type KubeObject, object } from "../../../../lib/objects";
import type { Host } from "../types";
import type { Capm3 } from "./settings";

export const IRONIC_VERSION = "35.0";
/** Ironic's API, and its image server. */
export const IRONIC_PORTS = [6385, 6180];
const IRONIC = { name: "ironic", namespace: "baremetal-operator-system" };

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
  const serveDhcp = dhcp && { networkCIDR: dhcp.subnet, rangeBegin: dhcp.start, rangeEnd: dhcp.end };
  const networking = {
    // kind's node is a container, so hosts are given the address that forwards to it.
    kind: { externalIP: bootstrapAddress },
    existing: { ipAddress: bootstrapAddress, dhcp: serveDhcp },
    management: { ipAddress: address, interface: ironic.interface, ipAddressManager: "keepalived", dhcp: serveDhcp },
  }[host];
  const service = `${IRONIC.name}.${IRONIC.namespace}.svc`;
  const secretName = "ironic-tls";
  return [
    object("cert-manager.io/v1", "Issuer", IRONIC, { spec: { selfSigned: {} } }),
    object("cert-manager.io/v1", "Certificate", IRONIC, {
      spec: {
        secretName,
        // The operator reads only Secrets with this label.
        secretTemplate: { labels: { "environment.metal3.io/ironic-standalone-operator": "true" } },
        issuerRef: { name: IRONIC.name },
        commonName: IRONIC.name,
        dnsNames: [service, `${service}.cluster.local`],
        ipAddresses: [host === "management" ? address : bootstrapAddress],
      },
    }),
    object("ironic.metal3.io/v1alpha1", "Ironic", IRONIC, {
      spec: {
        version: IRONIC_VERSION,
        networking,
        nodeSelector: host === "management" ? ironic.nodeSelector : undefined,
        // Few BMCs can be taught a private authority.
        tls: { certificateName: secretName, disableVirtualMediaTLS: true },
        deployRamdisk: ramdisk && { disableDownloader: true },
        overrides: ramdisk && { agentImages: [ramdisk] },
      },
    }),
  ];
}
