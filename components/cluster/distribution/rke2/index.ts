import { fingerprint, lines, mapValues, nonEmpty, sortedEntries, unique, when } from "../../../../lib/data";
import type { Field } from "../../../../lib/kinds";
import { object, secret, type Strings } from "../../../../lib/objects";
import { problemIf } from "../../../../lib/schema";
import { asTyped, type Reveal, usernameAndPassword } from "../../../../lib/secrets";
import type { RegistryMirror } from "../../../../lib/site";
import { toYaml } from "../../../../lib/yaml";
import { cisProfileOf, type Cluster, type Pool } from "../../../model/cluster";
import type { Distribution } from "../../../model/distribution";
import type { NodeFile, NodeSetup } from "../../../model/node";
import { KLOG_FLAGS } from "../../known-flags";
import { kubeVipManifest } from "../../kube-vip";
import { cloudInitUsers, environmentFile, proxyFile, taintText } from "../../node-files";
import { literal } from "../../node-text";
import { checkAirGap } from "../air-gap";
import { BOOTSTRAP_API, CONTROL_PLANE_API, machineTemplateOf } from "../shared";
import { checkBackupConfig } from "./backup-checks";
import { rke2BackupConfig, rke2BackupFiles, rke2BackupSecrets } from "./backup-objects";
import { backups } from "./backups";
import { comparison } from "./comparison";
import { downloads } from "./downloads";
import { REGISTRATION } from "./registration";
import { releases } from "./releases";
import { poolSettings, settings } from "./settings";
import { state } from "./state";
import { checkTaints } from "./taints";

type Config = Field<"RKE2ConfigTemplate", "spec.template.spec">;

const argumentList = (args: Strings): { extraArgs?: string[] } | undefined =>
  nonEmpty({ extraArgs: nonEmpty(sortedEntries(args).map(([name, value]) => `${name}=${value}`)) });

const authenticatedMirrors = ({ site }: Cluster): RegistryMirror[] =>
  Object.values(site.mirror?.registries ?? {}).filter(({ credentials }) => credentials);

const registrySecret = (cluster: Cluster): { name: string; namespace: string } => ({
  name: `${cluster.name}-registry-auth`,
  namespace: cluster.name,
});

function registries(cluster: Cluster): Config["privateRegistriesConfig"] {
  const [authenticated] = authenticatedMirrors(cluster);
  return nonEmpty({
    mirrors: nonEmpty(mapValues(cluster.site.mirror?.registries ?? {}, ({ url }) => ({ endpoint: [url] }))),
    configs: authenticated && { [new URL(authenticated.url).host]: { authSecret: registrySecret(cluster) } },
  });
}

function config(cluster: Cluster, setup: NodeSetup): Config {
  const users = cloudInitUsers(setup);
  return {
    agentConfig: {
      nodeName: setup.name,
      nodeLabels: nonEmpty(setup.labels),
      nodeTaints: nonEmpty(setup.taints.map(taintText)),
      kubelet: argumentList(setup.kubeletArgs),
      ntp: setup.ntpServers && { enabled: true, servers: setup.ntpServers },
      additionalUserData: users && { config: toYaml({ users }) },
      airGapped: cluster.settings.rke2?.airGapped,
      cisProfile: cisProfileOf(cluster) && "cis",
    },
    privateRegistriesConfig: registries(cluster),
    files: nonEmpty(setup.files),
    preRKE2Commands: nonEmpty(setup.pre),
    postRKE2Commands: nonEmpty(setup.post),
    gzipUserData: false,
  };
}

const curlSettings = ({ https_proxy: proxy, no_proxy: direct = "" }: Strings): string =>
  lines(...when(proxy, `proxy = ${JSON.stringify(proxy)}`), `noproxy = ${JSON.stringify(direct)}`);

const proxyFiles = ({ proxy }: Cluster, pool: Pool): NodeFile[] =>
  proxy
    ? [
        proxyFile(proxy, `/etc/default/rke2-${pool.isControlPlane ? "server" : "agent"}`, environmentFile),
        // The installer is fetched with curl, before that service exists.
        proxyFile(proxy, "/root/.curlrc", curlSettings),
      ]
    : [];

export const rke2: Distribution = {
  releases,
  controlPlaneKind: "RKE2ControlPlane",
  contract: "v1beta2",
  settings,
  poolSettings,
  exclusiveSettings: ["airGapped"],
  spellings: { nodeLabels: "nodeLabels", nodeAnnotations: "node_annotations" },
  comparison,
  backups,
  state,
  downloads,
  registration: REGISTRATION,
  manifestsFolder: "/var/lib/rancher/rke2/server/manifests",
  serverCaFile: "/var/lib/rancher/rke2/server/tls/server-ca.crt",
  calicoTunnel: "vxlan",
  cni: "calico",
  installsCni: true,
  assumesEtcdHealthy: true,
  schedulableControlPlane: true,
  clientCa: "cca",
  ownKubeletFlags: KLOG_FLAGS,
  encryptsSecrets: true,
  // With `cisProfile`, its provider makes the user etcd and sets the kernel's parameters.
  cis: { namespaces: ["compliance-operator-system", "tigera-operator"] },
  version: (kubernetes) => (kubernetes.includes("+") ? kubernetes : `${kubernetes}+rke2r1`),

  check: (cluster) => [
    ...problemIf(
      unique(authenticatedMirrors(cluster).map(({ url, credentials }) => fingerprint([new URL(url).host, credentials])))
        .length > 1,
      "mirror.registries",
      "rke2 can use credentials for one mirror host only, because its provider drops the others",
    ),
    ...checkBackupConfig(cluster),
    ...checkTaints(cluster),
    ...checkAirGap(cluster, cluster.settings.rke2?.airGapped, "get.rke2.io and github.com"),
  ],

  checkUnused: ({ settings: { rke2: block, distribution } }) =>
    problemIf(
      Object.keys(block?.backupConfig ?? {}).length > 0,
      "rke2.backupConfig",
      `is for rke2, and the distribution is ${distribution}; use backup`,
    ),

  steps: (cluster, pool) => ({
    files: [
      ...proxyFiles(cluster, pool),
      ...kubeVipManifest(cluster, pool),
      ...(pool.isControlPlane ? rke2BackupFiles(cluster) : []),
      // RKE2ControlPlane has no such field, and replaces its machines when a file changes.
      ...when(pool.isControlPlane && pool.rolloutAfter, {
        path: "/etc/coppice/rollout-after",
        content: lines(pool.rolloutAfter ?? ""),
      }),
    ],
  }),

  controlPlane(cluster, inputs) {
    const { objectName, replicas, version, maxSurge } = cluster.controlPlane;
    const { endpoint } = cluster;
    const backupConfig = rke2BackupConfig(cluster);
    const healthProbe = cluster.infrastructure.probesAnonymously && { "anonymous-auth": "true" };
    return object(
      CONTROL_PLANE_API,
      "RKE2ControlPlane",
      { name: objectName, namespace: cluster.name },
      {
        spec: {
          replicas,
          version,
          rolloutStrategy: { type: "RollingUpdate", rollingUpdate: { maxSurge } },
          machineTemplate: machineTemplateOf(cluster, inputs),
          ...(endpoint.type === "virtualIp"
            ? { registrationMethod: "address", registrationAddress: endpoint.address }
            : { registrationMethod: "control-plane-endpoint" }),
          serverConfig: {
            cni: cluster.cni,
            clusterDomain: cluster.settings.network.domain,
            tlsSan: nonEmpty(inputs.sans),
            cloudProviderName: inputs.externalCloud ? "external" : undefined,
            // RKE2's own cloud controller would give each node a provider ID that no Machine has.
            disableComponents: { kubernetesComponents: ["cloudController"] },
            kubeAPIServer: argumentList({ ...healthProbe, ...inputs.apiServerArgs }),
            etcd: backupConfig && { backupConfig },
          },
          ...config(cluster, inputs.setup),
        },
      },
    );
  },

  workerConfig: (cluster, pool, setup) =>
    object(
      BOOTSTRAP_API,
      "RKE2ConfigTemplate",
      { name: pool.objectName, namespace: cluster.name },
      {
        spec: { template: { spec: config(cluster, setup) } },
      },
    ),

  support(cluster, reveal) {
    const credentials = authenticatedMirrors(cluster)[0]?.credentials;
    // The provider pastes these values into user data, which cloud-init renders as a Jinja template.
    const pasted: Reveal = (ref, derive = asTyped) =>
      reveal(ref, (value) => literal(derive(value), cluster.infrastructure.runsCloudInit));
    return [
      ...(credentials ? [secret(registrySecret(cluster), usernameAndPassword(credentials, pasted))] : []),
      ...rke2BackupSecrets(cluster, pasted),
    ];
  },
};
