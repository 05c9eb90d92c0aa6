import { z } from "zod";
import { lines } from "../../../../lib/data";
import { DEFAULT_SOCKET } from "../../../../lib/docker";
import { configMap, object } from "../../../../lib/objects";
import { problemIf, text, warningIf } from "../../../../lib/schema";
import { withoutBuild } from "../../../../lib/version";
import { type Cluster, type Pool, poolsOf } from "../../../model/cluster";
import type { Registration } from "../../../model/distribution";
import { type Infrastructure, INFRASTRUCTURE_GROUP } from "../../../model/infrastructure";
import { absolutePath } from "../../../model/settings/node";
import { lifecycle } from "./lifecycle";
import { releases } from "./releases";

const API = `${INFRASTRUCTURE_GROUP}/v1beta2`;
const LOAD_BALANCER = { repository: "kindest", tag: "v20230606-42a2262b" };

const machineSettings = z.strictObject({
  image: text.optional().describe("The node image. `kindest/node` at the pool's version by default."),
});

const settings = machineSettings.extend({
  dockerSocket: absolutePath
    .optional()
    .describe(`The engine's socket, as the engine sees it. ${DEFAULT_SOCKET} by default.`),
  loadBalancerImage: z
    .strictObject({ repository: text, tag: text })
    .optional()
    .describe("Where `haproxy` comes from, in place of `kindest`."),
});

type Machine = z.output<typeof machineSettings>;
export type Capd = Cluster<z.output<typeof settings>, Machine>;

const imageOf = (pool: Pool<Machine>): string => pool.machine.image ?? `kindest/node:${withoutBuild(pool.version)}`;

/** The path is a setting and is never detected, or a run on another machine could replace every node. */
const socketMount = ({ own }: Capd): { hostPath: string; containerPath: string } => ({
  hostPath: own.dockerSocket ?? DEFAULT_SOCKET,
  containerPath: DEFAULT_SOCKET,
});

const backend = (name: string, frontPort: string, backPort: string, ...check: string[]): string[] => [
  `listen ${name}`,
  `  bind *:${frontPort}`,
  ...check.map((line) => `  ${line}`),
  "  {{- range $name, $server := .BackendServers }}",
  // CAPD gives the weight 0 to a machine that is being deleted.
  `  server {{ $name }} {{ JoinHostPort $server.Address ${backPort} }} weight {{ $server.Weight }} check check-ssl verify none`,
  "  {{- end }}",
];

/** A Go template for CAPD's HAProxy that also forwards the port at which nodes register. */
const haproxyTemplate = ({ port, healthPath }: Registration): string =>
  lines(
    "global",
    // Without this, HAProxy sizes its tables by the container's limit on open files, which can be a billion.
    "  maxconn 10000",
    "defaults",
    "  mode tcp",
    "  timeout connect 5s",
    "  timeout client 1m",
    "  timeout server 1m",
    "  default-server init-addr last,libc,none",
    ...backend("api", "{{ .FrontendControlPlanePort }}", "$.BackendControlPlanePort", "option httpchk GET /healthz"),
    ...backend("registration", String(port), `"${port}"`, `option httpchk GET ${healthPath}`),
  );

/** Machines are containers on the Docker engine that also runs kind. */
export const capd: Infrastructure<z.output<typeof settings>, Machine> = {
  releases,
  clusterKind: "DevCluster",
  settings,
  machineSettings,
  defaults: { disposable: true, maxSurge: 1, nodeStartupSeconds: 900, unhealthySeconds: 600 },
  runsCloudInit: false,
  // The nodes share the engine's disk, and evicting their pods would not free it.
  nodeIdentity: { kubeletArgs: { "eviction-hard": "nodefs.available<0%,nodefs.inodesFree<0%,imagefs.available<0%" } },
  extraSans: ["localhost", "127.0.0.1"],
  probesAnonymously: true,
  privilegedNamespaces: ["capd-system"],
  lifecycle,
  causes: [
    [/customImage$/, "capd.image"],
    [/extraMounts$/, "capd.dockerSocket"],
  ],
  subnets: () => [],

  check: (cluster) => [
    ...problemIf(
      cluster.endpoint.type === "virtualIp" || cluster.endpoint.address || cluster.endpoint.floatingIp,
      "endpoint",
      "capd always uses its own load balancer, so only extraSans can be set",
    ),
    ...problemIf(
      poolsOf(cluster).some((pool) => pool.disks),
      "disks",
      "is not possible on capd, whose machines are containers",
    ),
    ...warningIf(
      poolsOf(cluster).some(
        ({ kernelModules = [], sysctls = {} }) =>
          kernelModules.length > 0 || Object.keys(sysctls).some((name) => !/^net[./]/.test(name)),
      ),
      [],
      "kernelModules, and sysctls other than net.*, change the kernel of the Docker host, which capd's machines share",
    ),
    ...(["sshKeys", "ntp"] as const).flatMap((key) =>
      warningIf(
        poolsOf(cluster).some((pool) => pool[key]),
        key,
        "has no effect on capd, whose machines are containers",
      ),
    ),
    ...problemIf(
      poolsOf(cluster).some(({ os, machine }) => os === "suse" && machine.image === undefined) &&
        cluster.site.extraCaCerts,
      "capd.image",
      "is required for os suse with extraCaCerts, because capd's default image is Debian",
    ),
  ],

  checkTogether: (clusters, management) =>
    clusters.flatMap(({ path }) =>
      problemIf(
        management.settings.infrastructure !== "capd",
        [...path, "infrastructure"],
        "capd needs a management cluster on capd, which has the Docker engine",
      ),
    ),

  cluster({ name, own, distribution: { registration } }) {
    const haproxy = { name: `${name}-load-balancer`, namespace: name };
    const loadBalancer = {
      imageRepository: (own.loadBalancerImage ?? LOAD_BALANCER).repository,
      imageTag: (own.loadBalancerImage ?? LOAD_BALANCER).tag,
      customHAProxyConfigTemplateRef: registration && { name: haproxy.name },
    };
    return {
      object: object(API, "DevCluster", { name, namespace: name }, { spec: { backend: { docker: { loadBalancer } } } }),
      support: registration && [configMap(haproxy, { value: haproxyTemplate(registration) })],
    };
  },

  machineTemplate(cluster, pool) {
    const docker = {
      customImage: imageOf(pool),
      bootstrapTimeout: "15m0s",
      // CAPD will run on these nodes.
      extraMounts: cluster.isManagement ? [socketMount(cluster)] : undefined,
    };
    const metadata = { name: pool.objectName, namespace: cluster.name };
    return {
      template: object(API, "DevMachineTemplate", metadata, { spec: { template: { spec: { backend: { docker } } } } }),
    };
  },

  kindNode: (cluster) => ({ extraMounts: [socketMount(cluster)] }),

  downloads(cluster) {
    const { repository, tag } = cluster.own.loadBalancerImage ?? LOAD_BALANCER;
    return { images: [`${repository}/haproxy:${tag}`, ...poolsOf(cluster).map(imageOf)] };
  },
};
