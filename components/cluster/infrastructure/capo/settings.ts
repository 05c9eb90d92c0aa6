import { z } from "zod";
import {
  certificates,
  cidr,
  dnsLabel,
  exactlyOne,
  flag,
  integer,
  ipv4,
  matching,
  scalar,
  secretRef,
  text,
} from "../../../../lib/schema";
import type { Cluster } from "../../../model/cluster";

const id = matching(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/, "a lower-case UUID");
const nameOrIdShape = { name: scalar(text).optional(), id: id.optional() };
const nameOrId = z.strictObject(nameOrIdShape).refine(...exactlyOne("name", "id"));
export type NameOrId = z.output<typeof nameOrId>;

const volumeShape = { sizeGiB: integer(1, 1_000_000), type: text.optional().describe("The Cinder volume type.") };

export const machineSettings = z.strictObject({
  image: nameOrId.optional().describe("The Glance image. Required."),
  flavor: scalar(text).optional().describe("Required."),
  keyPair: text.optional(),
  rootVolume: z.strictObject(volumeShape).optional().describe("Boot from a Cinder volume."),
  volumes: z
    .array(z.strictObject({ name: dnsLabel(), ...volumeShape }))
    .optional()
    .describe("Extra Cinder volumes, which `disks` can mount."),
  failureDomain: text.optional().describe("The availability zone."),
  serverGroup: z
    .strictObject({
      ...nameOrIdShape,
      policy: z
        .enum(["soft-anti-affinity", "anti-affinity", "soft-affinity", "affinity"])
        .optional()
        .describe("Has Coppice create and remove a group for each pool."),
    })
    .refine(...exactlyOne("name", "id", "policy"))
    .optional()
    .describe("An existing server group, or the policy of a new one."),
  securityGroups: z.array(nameOrId).optional().describe("Existing groups to add to the managed ones."),
});

export const settings = machineSettings.extend({
  cloudsYaml: secretRef.optional().describe("The content of clouds.yaml. Required."),
  cloud: text.optional().describe("The entry of clouds.yaml to use. `openstack` by default."),
  ca: certificates
    .optional()
    .describe("The only authority for OpenStack's API. Without it, the public ones and `extraCaCerts` are trusted."),
  network: z
    .strictObject({
      ...nameOrIdShape,
      subnet: cidr.optional().describe("Picks a subnet of an existing network. Alone, it has a network created."),
      gateway: ipv4.optional().describe("An existing subnet's gateway, for the checks. Its first address by default."),
      dnsServers: z.array(ipv4).optional().describe("For a created network."),
    })
    .optional()
    .describe("The machines' network. Required."),
  externalNetwork: nameOrId.optional().describe("Where floating IPs come from, and a created network's router leads."),
  controlPlaneFailureDomains: z.array(text).optional().describe("Availability zones to spread the control plane over."),
  loadBalancerProvider: text.optional().describe("The Octavia provider for the API and for Services, such as `ovn`."),
  serviceLoadBalancers: flag
    .optional()
    .describe(
      "Services of type LoadBalancer use Octavia. On if the API does, or if there is a `loadBalancerProvider`.",
    ),
  allowAllInClusterTraffic: flag.optional().describe("Open every port between the nodes. On with `cni: none`."),
});

export type Machine = z.output<typeof machineSettings>;
export type Own = z.output<typeof settings>;
export type Capo = Cluster<Own, Machine>;

export const cloudOf = ({ own }: Capo): string => own.cloud ?? "openstack";
export const refText = ({ name, id }: NameOrId): string => name ?? id ?? "";
export const hasServiceLoadBalancers = ({ own, endpoint }: Capo): boolean =>
  own.serviceLoadBalancers ?? (endpoint.type === "loadBalancer" || own.loadBalancerProvider !== undefined);
export const cloudSecretOf = ({ name }: Capo): string => `${name}-cloud-config`;
export const hasExistingNetwork = ({ own }: Capo): boolean => (own.network?.name ?? own.network?.id) !== undefined;
