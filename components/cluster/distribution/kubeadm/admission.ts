import { isData, numberOr, when } from "../../../../lib/data";
import type { Field, Observed } from "../../../../lib/kinds";
import { asKind, type KubeObject, type ObjectOf } from "../../../../lib/objects";
import { KUBERNETES_MINORS } from "../../../../lib/releases";
import { compareVersions, minorOf } from "../../../../lib/version";
import type { ClusterView } from "../../../model/cluster";
import { CONTROL_PLANE } from "../../../model/settings/cluster";
import { wantedBy } from "../../machines";
import { KUBELET_PATCH, PATCHES_FOLDER } from "./limits";

/** What kubeadm's providers, or etcd, would reject. Each text starts with the setting, relative to the cluster. */
export type Rejections = string[];

const FIXED_FOR_LIFE = ["controlPlaneEndpoint", "certificatesDir", "caCertificateValidityPeriodDays"] as const;
const DEFAULT_CA_DAYS = 3650;
const WEBHOOK = "the control plane's webhook";

type Config = Observed<Field<"KubeadmControlPlane", "spec.kubeadmConfigSpec">>;

const specOf = (plane: KubeObject): ObjectOf<"KubeadmControlPlane">["spec"] =>
  asKind(plane, "KubeadmControlPlane")?.spec;

export const configOf = (plane: KubeObject): Config | undefined => specOf(plane)?.kubeadmConfigSpec;

const clusterConfigOf = (plane: KubeObject): Config["clusterConfiguration"] => configOf(plane)?.clusterConfiguration;

const holdsAnything = (value: unknown): boolean =>
  isData(value) ? Object.values(value).some(holdsAnything) : value !== undefined;

/** The version that an image tag starts with, such as v3.6.5 for 3.6.5-0. */
const versionIn = (tag: unknown): string | undefined =>
  typeof tag === "string" ? /^v?(\d+\.\d+\.\d+)/.exec(tag)?.[1]?.replace(/^/, "v") : undefined;

const etcdOf = (plane: KubeObject): string | undefined =>
  versionIn(
    clusterConfigOf(plane)?.etcd?.local?.imageTag ?? KUBERNETES_MINORS[minorOf(String(specOf(plane)?.version))]?.etcd,
  );

/** A member joins only a cluster of its own minor version or of the one before. */
export function etcdRejections(was: KubeObject, now: KubeObject): Rejections {
  const [wasExternal, isExternal] = [was, now].map((plane) => holdsAnything(clusterConfigOf(plane)?.etcd?.external));
  if (wasExternal !== isExternal) return [`patches: ${WEBHOOK} forbids a change between external and local etcd`];
  const [from, to] = [etcdOf(was), etcdOf(now)];
  if (isExternal || from === undefined || to === undefined) return [];
  const at = `kubeadm.etcdImageTag: the cluster runs etcd ${from}`;
  return [
    ...when(
      minorOf(to) < minorOf(from),
      `${at}, which a member of an older minor version cannot join; set a 3.${minorOf(from)} tag, found ${to}`,
    ),
    ...when(
      minorOf(to) > minorOf(from) + 1,
      `${at}, and an upgrade cannot skip a minor version; go to 3.${minorOf(from) + 1} first, found ${to}`,
    ),
  ];
}

function updateRejections(was: KubeObject, now: KubeObject): Rejections {
  const isEmptied = (part: keyof Config): boolean =>
    holdsAnything(configOf(was)?.[part]) && !holdsAnything(configOf(now)?.[part]);
  const [fromDns, toDns] = [was, now].map((plane) => versionIn(clusterConfigOf(plane)?.dns?.imageTag));
  const migratesDns = now.metadata.annotations?.["controlplane.cluster.x-k8s.io/skip-coredns"] === undefined;
  return [
    ...FIXED_FOR_LIFE.filter((key) => clusterConfigOf(was)?.[key] !== clusterConfigOf(now)?.[key]).map(
      (key) => `patches: ${WEBHOOK} forbids a change to clusterConfiguration.${key}`,
    ),
    // The webhook lets each part of these go, but not the whole.
    ...when(
      isEmptied("clusterConfiguration"),
      `apiServerArgs: ${WEBHOOK} forbids removing the last of apiServerArgs, endpoint.extraSans, kubeadm.etcdImageTag, oidc, audit, encryptSecrets, hardening and patches of clusterConfiguration; keep one, such as endpoint.extraSans: [localhost]`,
    ),
    ...(["initConfiguration", "joinConfiguration"] as const)
      .filter(isEmptied)
      .map((part) => `patches: ${WEBHOOK} forbids removing ${part}`),
    ...when(
      migratesDns && fromDns && toDns && compareVersions(toDns, fromDns) < 0,
      `patches: ${WEBHOOK} forbids a downgrade of CoreDNS from ${fromDns ?? ""}, found ${toDns ?? ""}`,
    ),
    ...etcdRejections(was, now),
  ];
}

/** For the configuration of a control plane's or a pool's nodes. */
function configRejections(config: Config | undefined, pool: string): Rejections {
  const files = config?.files ?? [];
  const last = new Map(files.map(({ path }, index) => [path, index]));
  const isPatchedFrom = (part: Config["initConfiguration" | "joinConfiguration"]): boolean =>
    part === undefined || part.patches?.directory === PATCHES_FOLDER;
  return files.flatMap(({ path, content, contentFrom }, index) => [
    ...when(
      path === KUBELET_PATCH && ![config?.initConfiguration, config?.joinConfiguration].every(isPatchedFrom),
      `patches: kubeadm reads one folder of patches, and the pool ${pool} needs that to be ${PATCHES_FOLDER} for kubeletConfig or hardening; put yours there`,
    ),
    ...when(
      last.get(path) !== index,
      `files: the pool ${pool} would get ${String(path)} twice, which kubeadm's webhook forbids; Coppice or a patch may write it too`,
    ),
    ...when(
      content && contentFrom,
      `patches: the file ${String(path)} of the pool ${pool} has content and contentFrom`,
    ),
  ]);
}

/** For a KubeadmControlPlane, and for the change to it if it exists. */
function planeRejections(was: KubeObject | undefined, now: KubeObject): Rejections {
  const replicas = numberOr(specOf(now)?.replicas, 1);
  const surge = numberOr(specOf(now)?.rollout?.strategy?.rollingUpdate?.maxSurge, 1);
  const tag = clusterConfigOf(now)?.etcd?.local?.imageTag ?? "";
  const days = clusterConfigOf(now)?.certificateValidityPeriodDays;
  const caDays = numberOr(clusterConfigOf(now)?.caCertificateValidityPeriodDays, DEFAULT_CA_DAYS);
  const renewal = numberOr(specOf(now)?.rollout?.before?.certificatesExpiryDays, 0);
  const [init, join] = (["initConfiguration", "joinConfiguration"] as const).map(
    (part) => configOf(now)?.[part]?.timeouts?.controlPlaneComponentHealthCheckSeconds,
  );
  const isStacked = !holdsAnything(clusterConfigOf(now)?.etcd?.external);
  const needs = `patches: ${WEBHOOK} needs`;
  return [
    ...when(/[^-\w.]/.test(tag), `kubeadm.etcdImageTag: must be an image's tag alone, such as 3.6.5-0, found ${tag}`),
    ...when(replicas < 1 || (isStacked && replicas % 2 === 0), `${needs} an odd number of replicas, found ${replicas}`),
    ...when(surge > 1 || (surge === 0 && replicas < 3), `${needs} a maxSurge of 1, or 0 with 3 or more replicas`),
    ...when(
      days !== undefined && (days <= renewal || days > caDays),
      `${needs} a certificateValidityPeriodDays above ${renewal} and up to ${caDays}, found ${days ?? 0}`,
    ),
    ...when(init !== join, `${needs} one controlPlaneComponentHealthCheckSeconds for init and join`),
    ...(was ? updateRejections(was, now) : []),
  ];
}

export function rejections(was: ClusterView | undefined, now: ClusterView): string[] {
  const plane = now.pools.get(CONTROL_PLANE);
  if (!plane) return [];
  const nodeConfigOf = (pool: KubeObject): Config | undefined => {
    const { kind, name } = wantedBy(pool).templates[1] ?? {};
    const template = now.objects.find((item) => item.kind === kind && item.metadata.name === name);
    return configOf(pool) ?? asKind(template, "KubeadmConfigTemplate")?.spec?.template?.spec;
  };
  return [
    ...planeRejections(was?.pools.get(CONTROL_PLANE), plane),
    ...[...now.pools].flatMap(([name, pool]) => configRejections(nodeConfigOf(pool), name)),
  ];
}
