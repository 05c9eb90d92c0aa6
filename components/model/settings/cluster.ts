import { z } from "zod";
import { mapValues } from "../../../lib/data";
import { required } from "../../../lib/errors";
import { patchSettings } from "../../../lib/kustomize";
import { cidr, dnsLabel, dnsName, flag, integer, ipv4, text } from "../../../lib/schema";
import { withTraits } from "../../../lib/schema-walk";
import { siteShape } from "../../../lib/site";
import type { Distribution } from "../distribution";
import type { Infrastructure } from "../infrastructure";
import { backupSettings } from "./backup";
import { argumentMap, nodeShape } from "./node";
import { rolloutShape } from "./rollout";
import { securityShape } from "./security";
import { unitsSettings } from "./units";

export const CONTROL_PLANE = "control-plane";

/** Short enough that a machine's name, which is its host name, stays within 63 characters. */
export const clusterName = dnsLabel(36);

const controlPlaneSettings = z.strictObject({
  replicas: integer(1, 9)
    .refine((replicas) => replicas % 2 === 1, "must be odd, so that etcd keeps a majority")
    .optional()
    .describe("1 on capd, 3 elsewhere."),
  maxSurge: integer(0, 1)
    .optional()
    .describe("Extra machines during a rollout. 1, or 0 on capm3 with 3 or more replicas."),
  schedulable: flag.optional().describe("Whether ordinary pods may run here. Off under kubeadm, on otherwise."),
  healthCheck: flag.default(true).describe("Replace a machine whose node stays unhealthy, with 3 or more replicas."),
  ...nodeShape,
});

const workerSettings = z.strictObject({
  replicas: integer(0).default(1),
  maxSurge: integer(0).optional().describe("Extra machines during a rollout. 1, or 0 on capm3."),
  maxUnavailable: integer(0)
    .optional()
    .describe("Machines that may be missing during a rollout. 0, or 1 when maxSurge is 0."),
  healthCheck: flag.default(true).describe("Replace a machine whose node stays unhealthy."),
  ...nodeShape,
});

type Cidrs = z.ZodDefault<z.ZodArray<z.ZodString>>;

const cidrs = (fallback: string): Cidrs => z.array(cidr).length(1, "must hold one IPv4 network").default([fallback]);

export const networkShape = (pods: string, services: string): Record<"pods" | "services", Cidrs> => ({
  pods: cidrs(pods),
  services: cidrs(services),
});

export const etcdImageTag = text.optional().describe("An etcd image other than the one that kubeadm picks.");

const endpoint = z.strictObject({
  type: z
    .enum(["virtualIp", "loadBalancer"])
    .optional()
    .describe("virtualIp if there is an address, else loadBalancer."),
  address: ipv4.optional(),
  floatingIp: ipv4.optional().describe("capo: the address by which the API is reached from outside."),
  interface: text
    .optional()
    .describe(
      "The interface that announces a virtual IP. By default that of the default route, or on bare metal the one on the address's network.",
    ),
  extraSans: z.array(dnsName).default([]).describe("More names for the API server's certificate."),
});

const name = clusterName.optional().describe("`management`, or a workload cluster's key. Also its namespace.");

const generalShape = {
  protect: flag.optional().describe("Refuse to delete the cluster. On, except on capd."),
  endpoint: endpoint.prefault({}),
  network: z
    .strictObject({
      ...networkShape("100.72.0.0/16", "100.73.0.0/16"),
      domain: dnsName.default("cluster.local"),
      cni: z.enum(["calico", "cilium", "none"]).optional().describe("calico; under ck8s its own cilium."),
    })
    .prefault({}),
  nodeMetadata: z.enum(["labels", "machine"]).default("labels").describe("How labels and annotations reach the nodes."),
  apiServerArgs: argumentMap.default({}),
  ...securityShape,
  ...rolloutShape,
  ...nodeShape,
};

const REPLACES_THE_STACKS = { hidesFromMarkers: "a cluster's section replaces the stack's whole" };

const addOnShape = {
  backup: backupSettings.optional(),
  units: unitsSettings,
  patches: z.array(patchSettings).default([]).describe("kustomize patches on this cluster's Cluster API objects."),
  ...siteShape,
  proxies: withTraits(siteShape.proxies, REPLACES_THE_STACKS),
  mirror: withTraits(siteShape.mirror, REPLACES_THE_STACKS),
};

/** Each distribution adds the type of its block here, from its own folder. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface DistributionBlocks {}

export type ClusterSettings = z.output<z.ZodObject<typeof generalShape & typeof addOnShape>> &
  DistributionBlocks & {
    name?: string;
    infrastructure: string;
    distribution: string;
    controlPlane: z.output<typeof controlPlaneSettings>;
    workers: Record<string, z.output<typeof workerSettings>>;
  };
export type PoolSettings = z.output<typeof controlPlaneSettings> | z.output<typeof workerSettings>;

/** A cluster's settings, with a block for each provider under its name. The first distribution is the default. */
export function clusterSettingsFor(
  infrastructures: Readonly<Record<string, Infrastructure>>,
  distributions: Readonly<Record<string, Distribution>>,
): z.ZodType<ClusterSettings> {
  const poolBlocks: Record<string, z.ZodType> = mapValues(infrastructures, ({ machineSettings }) =>
    machineSettings.optional(),
  );
  for (const [key, { poolSettings }] of Object.entries(distributions))
    if (poolSettings) poolBlocks[key] = poolSettings.optional();
  const aliases = new Map(Object.entries(distributions).flatMap(([key, { alias }]) => (alias ? [[alias, key]] : [])));
  const poolName = dnsLabel().refine((pool) => pool !== CONTROL_PLANE, "is reserved for the control plane");
  return z.strictObject({
    name,
    infrastructure: z.enum(Object.keys(infrastructures)),
    distribution: z
      .enum([...Object.keys(distributions), ...aliases.keys()])
      .default(required(Object.keys(distributions)[0], "A distribution"))
      .transform((written) => aliases.get(written) ?? written),
    ...generalShape,
    controlPlane: controlPlaneSettings.extend(poolBlocks).prefault({}),
    workers: withTraits(z.record(poolName, workerSettings.extend(poolBlocks)), { namedEntries: true }).default({}),
    ...mapValues({ ...infrastructures, ...distributions }, ({ settings }) => settings.optional()),
    ...addOnShape,
  }) as unknown as z.ZodType<ClusterSettings>;
}
