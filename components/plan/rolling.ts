import { type Data, dig, isData, mapValues, sortKeys, unique } from "../../lib/data";
import { asKind, type KubeObject } from "../../lib/objects";
import { distributionOf } from "../cluster/distribution";
import { infrastructureOf, referencedKind } from "../cluster/infrastructure";
import { type Wanted, wantedBy } from "../cluster/machines";
import { isTemplate, rollingSpecOf } from "../cluster/templates";
import type { ClusterView } from "../model/cluster";
import type { Cause } from "../model/infrastructure";
import { isControlPlane } from "../model/kinds";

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
  return mapValues(content, (value, field) =>
    isData(value) && referencedKind(field, {}) ? contentOf(value, field, objects) : value,
  );
}

/** The causes that any provider has. The first match wins, and a provider's own come before these. */
const CAUSES: readonly Cause[] = [
  [/[tT]aints$/, "taints"],
  [/files\..*\/coppice\/proxy\.env/, "proxies"],
  [/files\..*\/coppice\.(crt|pem)$/, "extraCaCerts"],
  [/files\..*\/coppice\/(api-server\/)?admission\.yaml$/, "hardening"],
  [/files\..*\/coppice\/(api-server\/)?oidc-ca\.pem$/, "oidc.ca"],
  [/files\..*\/coppice\/(api-server\/)?audit-policy\.yaml$/, "audit"],
  [/files\..*\/coppice\/(api-server\/)?encryption(-keys)?\.yaml$/, "encryptSecrets"],
  [/files\..*\/coppice\/kubelet\.yaml$/, "kubeletConfig"],
  [/files\..*\/sysctl\.d\/99-coppice\.conf$/, "sysctls"],
  [/files\..*\/modules-load\.d\/coppice\.conf$/, "kernelModules"],
  [/hosts\.toml$/, "mirror.registries"],
  [/files\..*kube-vip\.yaml$/, "kube-vip's manifest"],
  [/files\.(\/.*)/, "the file $1"],
  [/pre\w+Commands/, "the commands before the start (preCommands, disks)"],
  [/post\w+Commands/, "postCommands"],
  [/users$/, "sshKeys"],
  [/(^|\.)ntp/, "ntp"],
  [/^machine\.image\./, "image"],
  [/^machine\.(\w+)/, "$1"],
];

function findCause(path: string, objects: readonly KubeObject[]): Cause | undefined {
  const own = path.startsWith("machine.") ? infrastructureOf(objects) : distributionOf(objects)?.comparison;
  return [...(own?.causes ?? []), ...CAUSES].find(([pattern]) => pattern.test(path));
}

/** Whether a setting writes this path. */
export const hasCause = (path: string, objects: readonly KubeObject[]): boolean =>
  findCause(path, objects) !== undefined;

/** The setting behind a difference in a cluster's objects. */
export function causeOf(path: string, objects: readonly KubeObject[]): string {
  const found = findCause(path, objects);
  const match = found?.[0].exec(path);
  return found && match ? found[1].replace("$1", () => match[1] ?? "") : path.replace(/^config\./, "");
}

export const reasonFor = (path: string, objects: readonly KubeObject[]): string =>
  `${causeOf(path.replace("#order", " order"), objects)} changed`;

export interface PoolState {
  readonly pool: KubeObject;
  /** All its cluster's objects. */
  readonly objects: readonly KubeObject[];
  /** The templates, where they are not those that the pool names. */
  readonly templates?: Wanted["templates"];
}

export function stateOf(view: ClusterView | undefined, name: string): PoolState | undefined {
  const pool = view?.pools.get(name);
  return view && pool && { pool, objects: view.objects };
}

/** All that a pool's machines have to follow, as JSON by path. */
export function leavesOf(
  { pool, objects, templates = wantedBy(pool).templates }: PoolState,
  earlier: KubeObject,
  tidy = (value: unknown): unknown => value,
): Map<string, string> {
  const [machine, bootstrap] = templates.map((reference) => contentOf({ ...reference }, "", objects));
  const comparison = distributionOf(objects)?.comparison;
  const own = isControlPlane(pool)
    ? comparison?.rolling(pool, earlier)
    : { failureDomain: asKind(pool, "MachineDeployment")?.spec?.template?.spec?.failureDomain };
  // kustomize sorts every map's keys, which means nothing to a controller.
  const leaves = flatten(sortKeys(tidy({ machine, config: { ...(bootstrap as Data | undefined), ...own } }) ?? {}), "");
  const isMeant = ([path, value]: [string, string]): boolean =>
    !comparison?.ignored?.test(path) && !(comparison?.isDefault?.(path, value) ?? value === "[]");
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
export function isDueAgain(from: string | undefined, to: string | undefined): boolean {
  const [was, now] = [Date.parse(from ?? ""), Date.parse(to ?? "")];
  return to !== undefined && to !== from && now !== was && !(now < was && was <= Date.now());
}

/** Why a pool's machines would be replaced. Empty if they would not. */
export function replacementReasons(was: PoolState, now: PoolState): string[] {
  const [from, to] = [wantedBy(was.pool), wantedBy(now.pool)];
  return unique([
    ...(from.version === to.version ? [] : [`version changed from ${from.version} to ${to.version}`]),
    ...(isDueAgain(from.rolloutAfter, to.rolloutAfter) ? [`rolloutAfter changed to ${to.rolloutAfter ?? ""}`] : []),
    ...rollingDifferences(was, now).map((path) => reasonFor(path, now.objects)),
  ]);
}
