import path from "node:path";
import { fingerprint, when } from "../../lib/data";
import { asKind, componentOf, idOf, type KubeObject, nameOf, type ObjectOf, ofKind } from "../../lib/objects";
import { redacted } from "../../lib/url-credentials";
import { FLUX_NAMESPACE, SOURCES_CLAIM } from "../flux/components";
import { COMPONENTS_FILE, DIRECTORY_COMPONENT, KUSTOMIZATION_FILES, SYNC_FILE } from "../flux/directory";
import { outlivesDirectory } from "../flux/retain";
import type { ClusterChange } from "../model/infrastructure";
import { inventoriesIn } from "../units/inventory";
import { isManifest } from "../units/manifests";
import { allLosses, type Losses, type Uninstall } from "./losses";
import { deletedBy, recordOf } from "./record";

const ALL_OF_IT = "all that it installed is deleted, with the data in any volume claim, namespace or CRD among that";
const SOME_OF_IT =
  "Flux deletes whatever it no longer finds, with the data in any volume claim, namespace or CRD among that";

/** A HelmRelease or a Kustomization, among the objects of its rendering. */
interface Installer {
  readonly item: ObjectOf<"HelmRelease" | "Kustomization">;
  readonly byId: ReadonlyMap<string, KubeObject>;
}

type Facts = Record<string, string | undefined>;

const differences = (was: Facts, now: Facts): string[] =>
  Object.keys(was).flatMap((key) =>
    when(was[key] !== now[key], redacted(`${key} changed from ${was[key] ?? "none"} to ${now[key] ?? "none"}`)),
  );

/** helm-controller uninstalls a release, and installs another, when one of these changes. */
const releaseTarget = ({ spec }: Installer["item"]): Facts => ({
  namespace: spec?.targetNamespace,
  "helm.chart": spec?.chart?.spec?.chart,
  releaseName: spec?.releaseName,
  // A unit's two namespaces are one, and its change is told once.
  storageNamespace:
    spec?.targetNamespace && spec.targetNamespace === spec.storageNamespace ? "the target" : spec?.storageNamespace,
});

function sourceOf({ item: { spec, metadata }, byId }: Installer): ObjectOf<"GitRepository" | "OCIRepository">["spec"] {
  const { kind, name } = spec?.sourceRef ?? {};
  const source = byId.get(`${kind ?? ""}.source.toolkit.fluxcd.io/${metadata.namespace ?? ""}/${name ?? ""}`);
  return asKind(source, "GitRepository", "OCIRepository")?.spec;
}

/** What decides which objects a Kustomization has. A repository is the same one by any protocol and as any user. */
function contentOf(installer: Installer): Facts {
  const { spec } = installer.item;
  return {
    url: sourceOf(installer)?.url?.replace(/^\w+:\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?(.*?)(?:\.git)?\/*$/, "$1$2"),
    path: path.posix.join(spec?.path ?? "", ".").replace(/\/$/, ""),
    namespace: spec?.targetNamespace,
    namePrefix: spec?.namePrefix,
    nameSuffix: spec?.nameSuffix,
    components: spec?.components ? fingerprint(spec.components) : undefined,
    "the source's ignore": sourceOf(installer)?.ignore,
  };
}

const variablesOf = ({ item }: Installer): Facts => item.spec?.postBuild?.substitute ?? {};

const patchesOf = ({ item: { spec } }: Installer): unknown[] => spec?.patches ?? spec?.postRenderers ?? [];

function deletesWhenRemoved({ kind, spec }: Installer["item"]): boolean {
  const policy = spec?.deletionPolicy ?? "MirrorPrune";
  if (spec?.suspend === true) return false;
  return kind === "HelmRelease" || (policy === "MirrorPrune" ? spec?.prune === true : policy !== "Orphan");
}

type Subject = Pick<Uninstall, "cluster" | "kind" | "name">;

const titleOf = ({ cluster, kind, name }: Subject): string =>
  `${cluster}: ${kind === "sync" ? "Flux's sync" : `the ${kind === "unit" ? "unit " : ""}${name}`}`;

/** What Flux removes when an installer that stays is edited. */
function edited(subject: Subject, was: Installer, now: Installer): Losses {
  const repatched = when(
    fingerprint(patchesOf(was)) !== fingerprint(patchesOf(now)),
    `${titleOf(subject)} gets other patches. If they take out or rename an object, Flux deletes it.`,
  );
  if (now.item.kind === "HelmRelease") {
    const reasons = differences(releaseTarget(was.item), releaseTarget(now.item));
    return { uninstalls: when(reasons.length > 0, { ...subject, reasons, data: ALL_OF_IT }), warnings: repatched };
  }
  if (now.item.spec?.prune !== true) return {};
  const [from, to] = [sourceOf(was)?.ref ?? {}, sourceOf(now)?.ref ?? {}];
  const reasons = [...differences(contentOf(was), contentOf(now)), ...differences({ branch: from.branch }, to)];
  const variables = Object.keys(variablesOf(was)).filter((name) => variablesOf(was)[name] !== variablesOf(now)[name]);
  return {
    uninstalls: when(reasons.length > 0, { ...subject, reasons, data: SOME_OF_IT }),
    warnings: [
      ...when(
        variables.length > 0,
        `${titleOf(subject)} gets another ${variables.join(", ")}. If that is part of an object's name or namespace, Flux deletes the old object.`,
      ),
      ...repatched,
      // A new tag is to a Kustomization what a new version is to a chart, so it does not count as an uninstall.
      ...when(
        reasons.length === 0 && fingerprint(from) !== fingerprint(to),
        `${titleOf(subject)} moves to another revision, and Flux deletes whatever that revision lacks.`,
      ),
      ...when(
        was.item.spec?.prune !== true,
        `${titleOf(subject)} now prunes, so whatever leaves its source is deleted from the cluster.`,
      ),
    ],
  };
}

const indexes = new WeakMap<readonly KubeObject[], Map<string, KubeObject>>();

function indexOf(objects: readonly KubeObject[]): Map<string, KubeObject> {
  const index = indexes.get(objects) ?? new Map(objects.map((item) => [idOf(item), item]));
  indexes.set(objects, index);
  return index;
}

const installersIn = (objects: readonly KubeObject[], component: string, namespace: string): Installer[] =>
  ofKind(objects, "HelmRelease", "Kustomization")
    .filter((item) => item.metadata.namespace === namespace && componentOf(item) === component)
    .map((item) => ({ item, byId: indexOf(objects) }));

/** The units that a change takes from one cluster. */
export function unitLosses({ was, now, before, after }: ClusterChange): Losses {
  const namespace = was.isManagement ? FLUX_NAMESPACE : was.name;
  const current = new Map(installersIn(after, "units", namespace).map((unit) => [unit.item.metadata.name, unit]));
  return allLosses(
    installersIn(before, "units", namespace).map((old) => {
      const subject = { cluster: was.name, kind: "unit", name: old.item.metadata.name } as const;
      const successor = current.get(subject.name);
      if (successor?.item.kind === old.item.kind) return edited(subject, old, successor);
      const reason = successor
        ? `it changes from a ${old.item.kind} to a ${successor.item.kind}`
        : inventoriesIn(after, namespace).some(({ unit }) => unit === subject.name)
          ? `it changes from a ${old.item.kind} to manifests`
          : now
            ? "it is removed, renamed or disabled"
            : "the cluster is removed or renamed";
      return { uninstalls: [{ ...subject, reasons: [reason], data: ALL_OF_IT }] };
    }),
  );
}

function syncLosses({ was: { name: cluster }, before, after }: ClusterChange): Losses {
  const [[old], current] = [installersIn(before, "flux", FLUX_NAMESPACE), installersIn(after, "flux", FLUX_NAMESPACE)];
  if (!old) return {};
  const subject = { cluster, kind: "sync", name: old.item.metadata.name } as const;
  const successor = current.find(({ item }) => idOf(item) === idOf(old.item));
  if (successor) return edited(subject, old, successor);
  // Pulumi leaves behind what it has handed over to Git.
  if (recordOf(before).flux.managedBy === "git")
    return { warnings: [`${titleOf(subject)} leaves the stack and keeps running, because Git manages it.`] };
  return deletesWhenRemoved(old.item)
    ? { uninstalls: [{ ...subject, reasons: ["flux.sync is removed"], data: ALL_OF_IT }] }
    : { warnings: [`${titleOf(subject)} stops. What it applied keeps running, and nothing updates it.`] };
}

const ofDirectory = (objects: readonly KubeObject[]): KubeObject[] =>
  objects.filter((item) => componentOf(item) === DIRECTORY_COMPONENT);

const placeOf = (item: KubeObject): string =>
  nameOf(item) + (item.metadata.namespace ? ` in ${item.metadata.namespace}` : "");

/** What the HelmReleases and Kustomizations that stay in `flux.directory`, or in manifests, remove. */
const directoryInstallerLosses = ({ was: { name: cluster }, before, after }: ClusterChange): Losses[] =>
  ofKind([...ofDirectory(before), ...before.filter(isManifest)], "HelmRelease", "Kustomization").flatMap((item) => {
    const successor = asKind(indexOf(after).get(idOf(item)), item.kind);
    const subject = { cluster, kind: "resource", name: placeOf(item) } as const;
    return successor ? edited(subject, { item, byId: indexOf(before) }, { item: successor, byId: indexOf(after) }) : [];
  });

const missingFrom = (now: readonly string[] = [], was: readonly string[] = []): string[] =>
  was.filter((name) => !now.includes(name));

const hasVolume = (objects: readonly KubeObject[]): boolean =>
  indexOf(objects).has(`PersistentVolumeClaim/${SOURCES_CLAIM.namespace}/${SOURCES_CLAIM.name}`);

/** What a change to the management cluster takes from Flux itself, and from its sync. */
export function fluxLosses(change: ClusterChange): Losses {
  const { before, after } = change;
  const cluster = change.was.name;
  const [was, now] = [recordOf(before).flux, recordOf(after).flux];
  const losses = (kind: Uninstall["kind"], names: readonly string[], reason: string, data: string): Uninstall[] =>
    names.map((name) => ({ cluster, kind, name, reasons: [reason], data }));
  const withIt = "whatever it holds or has installed may be deleted with it";
  // Without the record of a folder's objects, a file that has gone stands for those that it may have held.
  const filesGone = missingFrom(
    [...Object.keys(now.directory ?? {}), ...KUSTOMIZATION_FILES, COMPONENTS_FILE, SYNC_FILE],
    Object.keys((was.deletes ? undefined : was.directory) ?? {}),
  );
  const gone = ofDirectory(before).filter((item) => !indexOf(after).has(idOf(item)) && !outlivesDirectory(item));
  const patchedOut = missingFrom(
    [...deletedBy(was.patches ?? []), ...((was.directory && (was.deletes ?? now.deletes)) ?? []), ...gone.map(nameOf)],
    [...deletedBy(now.patches ?? []), ...(now.deletes ?? [])],
  );
  const uninstalls = [
    ...losses(
      "controller",
      missingFrom(now.components, was.components).map((name) => `${name}-controller`),
      "it is no longer in flux.components",
      "its objects stay, and nothing acts on them any more",
    ),
    ...losses("resource", gone.map(placeOf), "flux.directory no longer has it", withIt),
    ...losses("resource", patchedOut, "a patch deletes it", withIt),
    ...losses(
      "resource",
      when(hasVolume(before) && !hasVolume(after), `PersistentVolumeClaim ${SOURCES_CLAIM.name}`),
      "flux.persistentSources is removed",
      "Flux must fetch every source again",
    ),
  ];
  const warnings = [
    ...when(
      filesGone.length > 0,
      `${cluster}: flux.directory no longer has ${filesGone.join(", ")}. Any object that came from there is deleted.`,
    ),
    ...when(
      was.managedBy === "git" && now.managedBy !== "git",
      `${cluster}: Flux's sync still holds the exported flux-system folder, and would prune Flux itself if that left Git.`,
    ),
  ];
  return allLosses([syncLosses(change), ...directoryInstallerLosses(change), { uninstalls, warnings }]);
}
