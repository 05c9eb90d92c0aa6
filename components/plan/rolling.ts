import { type Data, dig, fingerprint, isData, pick, sortKeys, unique } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";
import { wantedBy } from "../cluster/machines";
import { isTemplate, referencedKind, rollingSpecOf } from "../cluster/template-names";

/** What the first machine's configuration must share with the others' for Cluster API to take it for one of them. */
const INIT_AS_JOIN = ["nodeRegistration", "patches", "skipPhases", "timeouts"];

const joinsAsItStarted = (config: unknown): boolean =>
  fingerprint([
    ...INIT_AS_JOIN.map((key) => dig(config, "initConfiguration", key)),
    dig(config, "initConfiguration", "localAPIEndpoint"),
  ]) ===
  fingerprint([
    ...INIT_AS_JOIN.map((key) => dig(config, "joinConfiguration", key)),
    dig(config, "joinConfiguration", "controlPlane", "localAPIEndpoint"),
  ]);

/** The part of each kind's spec whose change makes its controller replace machines, apart from templates and version. */
const ROLLING: Record<string, (spec: Data, earlier: Data) => unknown> = {
  MachineDeployment: (spec) => ({ failureDomain: dig(spec, "template", "spec", "failureDomain") }),
  KubeadmControlPlane: ({ kubeadmConfigSpec = {} }, earlier) =>
    pick(
      kubeadmConfigSpec as Data,
      (key) => key !== "initConfiguration" || !joinsAsItStarted(earlier.kubeadmConfigSpec),
    ),
  RKE2ControlPlane: (spec) =>
    pick(spec, (key) =>
      /^(serverConfig|agentConfig|files|preRKE2Commands|postRKE2Commands|privateRegistriesConfig|gzipUserData)$/.test(
        key,
      ),
    ),
  CK8sControlPlane: (spec) => spec.spec,
};

/** What a control plane's controller does not compare. */
const IGNORED =
  /^config\.(clusterConfiguration\.dns|joinConfiguration\.discovery|\w+\.timeouts\.controlPlaneComponentHealthCheckSeconds)\b/;

/** Values that mean the same to a controller as no value. */
const DEFAULTS: readonly [RegExp, string][] = [
  [/^config\.(agentConfig\.)?format$/, '"cloud-config"'],
  [/nodeRegistration\.imagePullPolicy$/, '"IfNotPresent"'],
  [/^config\.(agentConfig\.)?airGapped$/, "false"],
  // kubeadm gives a control plane node its taint if there is no list, and none if the list is empty.
  [/(?<!nodeRegistration\.taints)$/, "[]"],
];

const ARGUMENT_LISTS = /[eE]xtraArgs$/;

/** Every leaf by its path. Arguments and files are keyed by name, so that a change names the one that changed. */
function flatten(value: unknown, path: string, leaves = new Map<string, string>()): Map<string, string> {
  if (Array.isArray(value) && value.length > 0 && (ARGUMENT_LISTS.test(path) || path.endsWith("files"))) {
    const keyOf = (item: unknown): string =>
      typeof item === "string" ? item.replace(/=.*/s, "") : String(dig(item, "name") ?? dig(item, "path"));
    for (const item of value)
      leaves.set(`${path}.${keyOf(item)}`, (leaves.get(`${path}.${keyOf(item)}`) ?? "") + JSON.stringify(item));
    // The controllers compare lists in order.
    leaves.set(`${path}#order`, value.map(keyOf).join());
  } else if (isData(value))
    for (const [key, item] of Object.entries(value)) flatten(item, path ? `${path}.${key}` : key, leaves);
  else if (value !== undefined) leaves.set(path, JSON.stringify(value));
  return leaves;
}

/** A template's content, with that of the templates that it refers to. */
function contentOf(reference: Data, key: string, objects: readonly KubeObject[]): unknown {
  const template = objects.find(
    (item) => isTemplate(item) && item.kind === referencedKind(key, reference) && item.metadata.name === reference.name,
  );
  const spec = template && rollingSpecOf(template);
  const content = (dig(spec, "template", "spec") ?? spec ?? {}) as Data;
  return isData(content.dataTemplate)
    ? { ...content, dataTemplate: contentOf(content.dataTemplate, "dataTemplate", objects) }
    : content;
}

/** From where a difference is in the objects, to the setting that causes it. The first match wins. */
const CAUSES: readonly [RegExp, string][] = [
  [/(kubeletExtraArgs|extraKubeletArgs)\.(--)?node-labels$|nodeLabels$/, "nodeLabels or nodeAnnotations"],
  [/[tT]aints$/, "taints"],
  [/(?:kubeletExtraArgs|kubelet\.extraArgs|extraKubeletArgs)\.(?:--)?(.*)/, "kubeletArgs.$1"],
  [/(?:apiServer\.extraArgs|kubeAPIServer\.extraArgs|extraKubeAPIServerArgs)\.(?:--)?(.*)/, "apiServerArgs.$1"],
  [/certSANs|tlsSan|extraSANs/, "endpoint.extraSans"],
  [/backupConfig|coppice-backup/, "backup"],
  [/files\..*(proxy\.(env|conf)|\/default\/rke2-|\.curlrc)/, "proxies"],
  [/files\..*\/coppice\.(crt|pem)$/, "extraCaCerts"],
  [/hosts\.toml$|privateRegistriesConfig/, "mirror.registries"],
  [/files\..*kube-vip\.yaml$/, "kube-vip's manifest"],
  [/files\..*\/kubelet-args\.sed$/, "kubeletArgs, nodeLabels or nodeAnnotations"],
  [/files\..*\/coppice\/kubeadm-patches\//, "apiServerArgs"],
  [/files\..*\/coppice\/commands\//, "preCommands or postCommands"],
  [/rollout-after$/, "rolloutAfter"],
  [/files\.(\/.*)/, "the file $1"],
  [/pre(Kubeadm|RKE2|Run)Commands/, "the commands before the start (preCommands, disks)"],
  [/post(Kubeadm|RKE2|Run)Commands/, "postCommands"],
  [/users$|additionalUserData\.config/, "sshKeys"],
  [/(^|\.)ntp/, "ntp"],
  [/etcd\.local\.imageTag/, "kubeadm.etcdImageTag"],
  [/customImage$/, "capd.image"],
  [/extraMounts$/, "capd.dockerSocket"],
  [/^machine\.image\./, "image"],
  [/^machine\.sshKeyName/, "keyPair"],
  [/^machine\.additionalBlockDevices/, "volumes"],
  [/dataTemplate\.networkData/, "the machines' network"],
  [/^machine\.(\w+)/, "$1"],
];

function causeOf(path: string): string {
  const found = CAUSES.find(([pattern]) => pattern.test(path));
  const match = found?.[0].exec(path);
  return found && match ? found[1].replace("$1", () => match[1] ?? "") : path.replace(/^config\./, "");
}

export interface PoolState {
  readonly pool: KubeObject;
  /** All its cluster's objects. */
  readonly objects: readonly KubeObject[];
}

function leavesOf({ pool, objects }: PoolState, earlier: KubeObject): Map<string, string> {
  const [machine, bootstrap] = wantedBy(pool).templates.map((reference) => contentOf({ ...reference }, "", objects));
  const own = ROLLING[pool.kind]?.(pool.spec as Data, earlier.spec as Data) as Data | undefined;
  // kustomize sorts every map's keys, which means nothing to a controller.
  const leaves = flatten(sortKeys({ machine, config: { ...(bootstrap as Data | undefined), ...own } }), "");
  const isMeant = ([path, value]: [string, string]): boolean =>
    !IGNORED.test(path) && !DEFAULTS.some(([pattern, usual]) => value === usual && pattern.test(path));
  return new Map([...leaves].filter(isMeant));
}

/** The paths at which two states of a pool differ in a way that its machines would have to follow. */
export function rollingDifferences(was: PoolState, now: PoolState): string[] {
  const [before, after] = [leavesOf(was, was.pool), leavesOf(now, was.pool)];
  const [from, to] = [wantedBy(was.pool), wantedBy(now.pool)];
  const isRenamed = (index: number): boolean => from.templates[index]?.name !== to.templates[index]?.name;
  const paths = unique([...before.keys(), ...after.keys()]).filter((path) => before.get(path) !== after.get(path));
  // A new name replaces machines even if the content is the same, as when a release of Coppice names templates otherwise.
  const renamed = ["machine", "config"].filter(
    (part, index) => isRenamed(index) && !paths.some((path) => path.startsWith(part)),
  );
  return [
    ...paths.filter(
      (path) => !path.endsWith("#order") || !paths.some((other) => other.startsWith(path.replace("#order", "."))),
    ),
    ...renamed.map((part) => `the name of the ${part} template`),
  ];
}

/** A time that has passed has replaced every machine made before it, and so an earlier one finds none. */
function isDueAgain(from: string | undefined, to: string | undefined): boolean {
  const [was, now] = [Date.parse(from ?? ""), Date.parse(to ?? "")];
  return to !== undefined && to !== from && now !== was && !(now < was && was <= Date.now());
}

/** Why a pool's machines would be replaced. Empty if they would not. */
export function replacementReasons(was: PoolState, now: PoolState): string[] {
  const [from, to] = [wantedBy(was.pool), wantedBy(now.pool)];
  return unique([
    ...(from.version === to.version ? [] : [`version changed from ${from.version} to ${to.version}`]),
    ...(isDueAgain(from.rolloutAfter, to.rolloutAfter) ? [`rolloutAfter changed to ${to.rolloutAfter ?? ""}`] : []),
    ...rollingDifferences(was, now).map((path) => `${causeOf(path.replace("#order", " order"))} changed`),
  ]);
}
