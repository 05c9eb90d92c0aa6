import { z } from "zod";
import { mapValues } from "../../lib/data";
import { patchSettings } from "../../lib/kustomize";
import { cidr, dnsLabel, dnsName, flag, integer, ipv4, text } from "../../lib/schema";
import { withTraits } from "../../lib/schema-walk";
import { siteShape } from "../../lib/site";
import { backupSettings, rke2BackupSettings } from "../etcd-backup/settings";
import { unitsSettings } from "../units/settings";
import { type DistributionName, DISTRIBUTIONS } from "./distribution";
import { type InfrastructureName, INFRASTRUCTURES } from "./infrastructure";
import { argumentMap, nodeShape, rke2NodeShape } from "./node-settings";

export const CONTROL_PLANE = "control-plane";

/** Short enough that a machine's name, which is its host name, stays within 63 characters. */
export const clusterName = dnsLabel(36);

const poolShape = {
  ...nodeShape,
  ...mapValues(INFRASTRUCTURES, ({ machineSettings }) => machineSettings.optional()),
  rke2: z.strictObject(rke2NodeShape).optional(),
};

const controlPlane = z.strictObject({
  replicas: integer(1, 9)
    .refine((replicas) => replicas % 2 === 1, "must be odd, so that etcd keeps a majority")
    .optional()
    .describe("1 on capd, 3 elsewhere."),
  maxSurge: integer(0, 1)
    .optional()
    .describe("Extra machines during a rollout. 1, or 0 on capm3 with 3 or more replicas."),
  schedulable: flag.optional().describe("Whether ordinary pods may run here. Off under kubeadm, on otherwise."),
  ...poolShape,
});

const workerPool = z.strictObject({
  replicas: integer(0).default(1),
  maxSurge: integer(0).optional().describe("Extra machines during a rollout. 1, or 0 on capm3."),
  maxUnavailable: integer(0)
    .optional()
    .describe("Machines that may be missing during a rollout. 0, or 1 when maxSurge is 0."),
  healthCheck: flag.default(true).describe("Replace a machine whose node stays unhealthy."),
  ...poolShape,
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
    .describe("The interface that announces a virtual IP. By default that of the default route."),
  extraSans: z.array(dnsName).default([]).describe("More names for the API server's certificate."),
});

const namesOf = <T extends string>(table: Record<T, unknown>): T[] => Object.keys(table) as T[];

export const clusterSettings = z.strictObject({
  name: clusterName.optional().describe("`management`, or a workload cluster's key. Also its namespace."),
  infrastructure: z.enum(namesOf<InfrastructureName>(INFRASTRUCTURES)),
  distribution: z
    .enum([...namesOf<DistributionName>(DISTRIBUTIONS), "kadm"])
    .default("kubeadm")
    .transform((name) => (name === "kadm" ? "kubeadm" : name)),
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
  ...nodeShape,
  controlPlane: controlPlane.prefault({}),
  workers: withTraits(
    z.record(
      dnsLabel().refine((name) => name !== CONTROL_PLANE, "is reserved for the control plane"),
      workerPool,
    ),
    { namedEntries: true },
  ).default({}),
  ...mapValues(INFRASTRUCTURES, ({ settings }) => settings.optional()),
  kubeadm: z.strictObject({ etcdImageTag }).optional(),
  rke2: z
    .strictObject({
      ...rke2NodeShape,
      backupConfig: rke2BackupSettings.optional(),
      airGapped: flag.optional().describe("The machine image holds /opt/install.sh and /opt/rke2-artifacts."),
    })
    .optional(),
  ck8s: z
    .strictObject({
      channel: text.optional().describe("The snap channel. By default it follows the version."),
      airGapped: flag.optional().describe("The machine image has the k8s snap installed."),
    })
    .optional(),
  backup: backupSettings.optional(),
  units: unitsSettings,
  patches: z.array(patchSettings).default([]).describe("kustomize patches on this cluster's Cluster API objects."),
  ...siteShape,
});
export type ClusterSettings = z.output<typeof clusterSettings>;
export type PoolSettings = z.output<typeof controlPlane> | z.output<typeof workerPool>;
