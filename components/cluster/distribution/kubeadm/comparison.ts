import { fingerprint, pick } from "../../../../lib/data";
import { asKind, type KubeObject } from "../../../../lib/objects";
import type { Comparison } from "../../../model/distribution";
import { wantedBy } from "../../machines";
import { configOf, etcdRejections, rejections } from "./admission";
import { ARGUMENTS_SCRIPT } from "./limits";

const SKIP_CHECKS = "machineset.cluster.x-k8s.io/skip-preflight-checks";
const COMMANDS_FOLDER = "/etc/coppice/commands/";

/** What the first machine's configuration must share with the others' for Cluster API to take it for one of them. */
const INIT_AS_JOIN = ["nodeRegistration", "patches", "skipPhases", "timeouts"] as const;

function joinsAsItStarted(plane: KubeObject): boolean {
  const { initConfiguration: init, joinConfiguration: join } = configOf(plane) ?? {};
  return (
    fingerprint([...INIT_AS_JOIN.map((key) => init?.[key]), init?.localAPIEndpoint]) ===
    fingerprint([...INIT_AS_JOIN.map((key) => join?.[key]), join?.controlPlane?.localAPIEndpoint])
  );
}

const needsSameMinor = (pool: KubeObject): boolean => wantedBy(pool).templates[1]?.kind === "KubeadmConfigTemplate";

/** The first machine has only an init configuration, and each of the others only a join configuration. */
function asMade(plane: KubeObject, machine: KubeObject, config: KubeObject): KubeObject {
  const [live, own] = [configOf(plane), configOf({ ...plane, spec: { kubeadmConfigSpec: config.spec } })];
  const { nodeRegistration, patches } = own?.initConfiguration ?? {};
  const kubeadmConfigSpec = nodeRegistration
    ? { ...own, joinConfiguration: { ...live?.joinConfiguration, nodeRegistration, patches } }
    : { ...own, initConfiguration: live?.initConfiguration };
  const version = asKind(machine, "Machine")?.spec?.version;
  return { ...plane, spec: { ...asKind(plane, "KubeadmControlPlane")?.spec, version, kubeadmConfigSpec } };
}

export const comparison: Comparison = {
  rolling: (plane, earlier) =>
    pick<unknown>(configOf(plane) ?? {}, (key) => key !== "initConfiguration" || !joinsAsItStarted(earlier)),
  causes: [
    [/kubeletExtraArgs\.node-labels$/, "nodeLabels or nodeAnnotations"],
    [/kubeletExtraArgs\.(.*)/, "kubeletArgs.$1"],
    [/apiServer\.extraArgs\.(.*)/, "apiServerArgs.$1"],
    [/certSANs/, "endpoint.extraSans"],
    [/files\..*proxy\.conf/, "proxies"],
    [/files\..*\/kubelet-args\.sed$/, "kubeletArgs, nodeLabels or nodeAnnotations"],
    [/files\..*\/coppice\/kubeadm-patches\/kubelet/, "kubeletConfig"],
    [/files\..*\/coppice\/kubeadm-patches\//, "apiServerArgs"],
    [/(controllerManager|scheduler)\.extraArgs\.(profiling|terminated-pod-gc-threshold)$/, "hardening"],
    [/files\..*\/coppice\/commands\//, "preCommands or postCommands"],
    [/etcd\.local\.imageTag/, "kubeadm.etcdImageTag"],
  ],
  ignored:
    /^config\.(clusterConfiguration\.dns|joinConfiguration\.discovery|\w+\.timeouts\.controlPlaneComponentHealthCheckSeconds)\b/,

  isDefault(path, json) {
    // kubeadm gives a control plane node its taint if there is no list, and none if the list is empty.
    if (path.endsWith("nodeRegistration.taints")) return false;
    if (path.endsWith("nodeRegistration.imagePullPolicy")) return json === '"IfNotPresent"';
    return path === "config.format" ? json === '"cloud-config"' : undefined;
  },

  rejections,
  memberRejections: etcdRejections,
  asMade,
  needsSameMinor,
  holdsBack: (pool) =>
    needsSameMinor(pool) && !/\b(All|KubeadmVersionSkew)\b/.test(pool.metadata.annotations?.[SKIP_CHECKS] ?? ""),
  wrapper: /^(kubeadmConfigSpec\.)?((init|join)Configuration\.)?/,

  longTexts: {
    isCarrier: (path) => path === ARGUMENTS_SCRIPT || path.startsWith(COMMANDS_FOLDER),
    standIns: (files) => [
      ...[...(files[ARGUMENTS_SCRIPT] ?? "").matchAll(/^s\|([\w-]+)\|(.*)\|$/gm)].map(
        ([, name = "", text = ""]): [string, string] => [name, text.replace(/\\(.)/g, "$1")],
      ),
      ...Object.entries(files)
        .filter(([path]) => path.startsWith(COMMANDS_FOLDER))
        .map(([path, content]): [string, string] => [`. ${path}`, content]),
    ],
  },
};
