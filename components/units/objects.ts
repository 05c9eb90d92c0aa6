import { mapValues, nonEmpty, sortedEntries, when } from "../../lib/data";
import type { Field } from "../../lib/kinds";
import { patchesFrom } from "../../lib/kustomize";
import { componentOf, isKind, type KubeObject, type Metadata, object, ownedBy, secret } from "../../lib/objects";
import type { Timeout } from "../../lib/progress";
import { placeholders, type Reveal, usernameAndPassword } from "../../lib/secrets";
import { kustomizationObjects, SOURCE_API } from "../flux/source";
import type { Cluster } from "../model/cluster";
import type { UnitObjects } from "../model/rendered";
import type { FluxSettings } from "../model/settings/flux";
import type { Unit, Units } from "../model/settings/units";
import type { Stack } from "../model/stack";
import { accountObjects, accountOf, grantObjects, namespaceOf, type Place } from "./accounts";
import { inventoryObject } from "./inventory";
import { manifestObjects } from "./manifests";
import { orderUnits } from "./order";

/** Has Flux react at once when a Secret with this label changes. */
const WATCHED = { "reconcile.fluxcd.io/watch": "Enabled" };

const valuesSecret = (metadata: Metadata): Metadata => ({
  ...metadata,
  name: `${metadata.name}-values`,
  labels: WATCHED,
});

const keyFor = (path: string): string => path.replace(/[[\]]/g, "_");

type CommonSpec = Pick<Field<"HelmRelease", "spec">, "kubeConfig" | "dependsOn" | "serviceAccountName" | "timeout">;

const patchesOf = ({ patches }: Unit): Field<"Kustomization", "spec.patches"> | undefined =>
  nonEmpty(patchesFrom(patches, "patches").map(({ patch = "", target }) => ({ patch, target })));

function helmObjects(
  metadata: Metadata,
  unit: Unit,
  helm: NonNullable<Unit["helm"]>,
  spec: CommonSpec,
  reveal: Reveal,
): KubeObject[] {
  const named = (suffix: string): Metadata => ({ ...metadata, name: `${metadata.name}-${suffix}` });
  const namespace = unit.namespace ?? metadata.name;
  const patches = patchesOf(unit);
  const paths = sortedEntries(unit.secretValues).map(([path]) => path);
  return [
    ...(helm.credentials ? [secret(named("login"), usernameAndPassword(helm.credentials, reveal))] : []),
    ...when(helm.ca, secret(named("authority"), { "ca.crt": helm.ca })),
    object(SOURCE_API, "HelmRepository", metadata, {
      spec: {
        url: helm.repository,
        type: helm.repository.startsWith("oci:") ? "oci" : undefined,
        interval: "1h",
        secretRef: helm.credentials && { name: named("login").name },
        certSecretRef: helm.ca === undefined ? undefined : { name: named("authority").name },
      },
    }),
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", metadata, {
      spec: {
        interval: "10m",
        releaseName: metadata.name,
        targetNamespace: namespace,
        storageNamespace: namespace,
        chart: {
          spec: {
            chart: helm.chart,
            version: helm.version,
            sourceRef: { kind: "HelmRepository", name: metadata.name },
          },
        },
        install: {
          // Helm asks for the namespace even if it exists, and fails if the account may not create one.
          createNamespace: unit.serviceAccount === undefined,
          strategy: { name: "RetryOnFailure", retryInterval: "1m" },
        },
        upgrade: { crds: "CreateReplace", strategy: { name: "RetryOnFailure", retryInterval: "1m" } },
        driftDetection: { mode: unit.driftDetection ?? "enabled", ignore: nonEmpty(unit.driftIgnore ?? []) },
        postRenderers: patches && [{ kustomize: { patches } }],
        values: unit.values,
        // `literal` keeps Helm from reading commas and brackets in a password as syntax.
        valuesFrom: nonEmpty(
          paths.map((path) => ({
            kind: "Secret" as const,
            name: valuesSecret(metadata).name,
            valuesKey: keyFor(path),
            targetPath: path,
            literal: true,
          })),
        ),
        ...spec,
      },
    }),
  ];
}

const kindOf = (unit: Unit | undefined): string => (unit?.helm ? "helm" : unit?.kustomization ? "kustomization" : "");

function fluxObjectsOf(name: string, unit: Unit, units: Units, place: Place, reveal: Reveal): KubeObject[] {
  const { workload } = place;
  const metadata = { name, namespace: namespaceOf(place) };
  const secrets = nonEmpty(
    Object.fromEntries(Object.entries(unit.secretValues).map(([path, ref]) => [keyFor(path), reveal(ref)])),
  );
  const spec: CommonSpec = {
    kubeConfig: workload === undefined ? undefined : { secretRef: { name: `${workload}-kubeconfig` } },
    // Flux orders objects of one kind only. The order across kinds is kept by applying a unit once the others are Ready.
    dependsOn: nonEmpty(
      unit.dependsOn.filter((other) => kindOf(units[other]) === kindOf(unit)).map((other) => ({ name: other })),
    ),
    serviceAccountName: accountOf(unit, place),
    ...(unit.timeout !== undefined && { timeout: `${unit.timeout}s` }),
  };
  const postBuild: Field<"Kustomization", "spec.postBuild"> | undefined = nonEmpty({
    substitute: unit.values && mapValues(unit.values, String),
    substituteFrom: secrets && [{ kind: "Secret" as const, name: valuesSecret(metadata).name }],
  });
  const applying = { prune: true, wait: true, timeout: "5m", targetNamespace: unit.namespace, postBuild };
  return [
    ...(secrets ? [secret(valuesSecret(metadata), secrets)] : []),
    ...(unit.helm ? helmObjects(metadata, unit, unit.helm, spec, reveal) : []),
    ...(unit.kustomization
      ? kustomizationObjects(metadata, unit.kustomization, { ...applying, patches: patchesOf(unit), ...spec }, reveal)
      : []),
  ];
}

/** Flux's own limit starts once it has the source, and its message is the better one, so it gets to fail first. */
const FETCH_SECONDS = 60;

/**
 * Each unit's objects, in dependency order. A workload cluster's Flux objects stay in its namespace, and act through its
 * kubeconfig. `path` says where the units are in the stack.
 */
async function renderUnits(
  units: Units,
  place: Place,
  path: readonly PropertyKey[],
  reveal: Reveal,
): Promise<UnitObjects[]> {
  const rendered: UnitObjects[] = [];
  const accounts = new Set<string>();
  for (const [name, unit] of orderUnits(units).ordered) {
    const { dependsOn, serviceAccount, timeout } = unit;
    const at = [...path, "units", name].join(".");
    const limit = (extra: number): Timeout | undefined =>
      timeout === undefined ? undefined : { seconds: timeout + extra, setting: `coppice:${at}.timeout` };
    if (unit.manifests === undefined) {
      const fresh = accountObjects(unit, place).filter(({ metadata }) => !accounts.has(metadata.name));
      for (const { metadata } of fresh) accounts.add(metadata.name);
      const objects = ownedBy("units", [...fresh, ...fluxObjectsOf(name, unit, units, place, reveal)]);
      const inside = ownedBy("units", grantObjects(name, unit, place));
      rendered.push({ name, dependsOn, objects, inside, timeout: limit(FETCH_SECONDS) });
      continue;
    }
    const namespace = namespaceOf(place);
    const shown = await manifestObjects(unit, at, placeholders);
    rendered.push({
      name,
      dependsOn,
      objects: ownedBy("units", [inventoryObject({ name, namespace }, shown, place.workload !== undefined)]),
      inside: reveal === placeholders ? shown : await manifestObjects(unit, at, reveal),
      user: serviceAccount && `system:serviceaccount:${namespace}:${serviceAccount}`,
      timeout: limit(0),
    });
  }
  return rendered;
}

/** A cluster's units, under the stack's Flux. */
export const unitsOf = (cluster: Cluster, flux: FluxSettings, reveal: Reveal): Promise<UnitObjects[]> =>
  renderUnits(
    cluster.settings.units,
    { workload: cluster.isManagement ? undefined : cluster.name, isLockedDown: flux.lockdown },
    cluster.path,
    reveal,
  );

/** The bootstrap cluster's units. All that each has is in its `objects`. */
export async function bootstrapUnits({ settings }: Stack, reveal: Reveal): Promise<UnitObjects[]> {
  const place = { isLockedDown: settings.flux.lockdown };
  const units = await renderUnits(settings.bootstrap.units, place, ["bootstrap"], reveal);
  return units.map(({ inside = [], ...unit }) => (inside.length > 0 ? { ...unit, objects: inside } : unit));
}

/** Whether this is a unit's HelmRelease as an earlier Coppice rendered it. */
export const lacksDriftDetection = (item: KubeObject): boolean =>
  isKind(item, "HelmRelease") && componentOf(item) === "units" && !item.spec?.driftDetection;
