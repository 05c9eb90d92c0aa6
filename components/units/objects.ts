import { mapValues, nonEmpty, sortedEntries, when } from "../../lib/data";
import type { Field } from "../../lib/kinds";
import { componentOf, isKind, type KubeObject, type Metadata, object, ownedBy, secret } from "../../lib/objects";
import { type Reveal, usernameAndPassword } from "../../lib/secrets";
import { FLUX_NAMESPACE } from "../flux/components";
import { kustomizationObjects, SOURCE_API } from "../flux/source";
import type { UnitObjects } from "../model/rendered";
import type { Unit, Units } from "../model/settings/units";
import { orderUnits } from "./order";

/** Has Flux react at once when a Secret with this label changes. */
const WATCHED = { "reconcile.fluxcd.io/watch": "Enabled" };

const valuesSecret = (metadata: Metadata): Metadata => ({
  ...metadata,
  name: `${metadata.name}-values`,
  labels: WATCHED,
});

const keyFor = (path: string): string => path.replace(/[[\]]/g, "_");

type CommonSpec = Pick<Field<"HelmRelease", "spec">, "kubeConfig" | "dependsOn">;

function helmObjects(
  metadata: Metadata,
  unit: Unit,
  helm: NonNullable<Unit["helm"]>,
  spec: CommonSpec,
  reveal: Reveal,
): KubeObject[] {
  const named = (suffix: string): Metadata => ({ ...metadata, name: `${metadata.name}-${suffix}` });
  const namespace = unit.namespace ?? metadata.name;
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
        install: { createNamespace: true, strategy: { name: "RetryOnFailure", retryInterval: "1m" } },
        upgrade: { crds: "CreateReplace", strategy: { name: "RetryOnFailure", retryInterval: "1m" } },
        driftDetection: { mode: unit.driftDetection ?? "enabled", ignore: nonEmpty(unit.driftIgnore ?? []) },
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

/** Each unit's Flux objects, in dependency order. A workload cluster's stay in its namespace, and act through its kubeconfig. */
export function unitObjects(units: Units, workload: string | undefined, reveal: Reveal): UnitObjects[] {
  return orderUnits(units).ordered.map(([name, unit]) => {
    const metadata = { name, namespace: workload ?? FLUX_NAMESPACE };
    const secrets = nonEmpty(
      Object.fromEntries(Object.entries(unit.secretValues).map(([path, ref]) => [keyFor(path), reveal(ref)])),
    );
    const spec: CommonSpec = {
      kubeConfig: workload === undefined ? undefined : { secretRef: { name: `${workload}-kubeconfig` } },
      // Flux orders objects of one kind only. The order across kinds is kept by applying a unit once the others are Ready.
      dependsOn: nonEmpty(
        unit.dependsOn.filter((other) => !units[other]?.helm === !unit.helm).map((other) => ({ name: other })),
      ),
    };
    const postBuild: Field<"Kustomization", "spec.postBuild"> | undefined = nonEmpty({
      substitute: unit.values && mapValues(unit.values, String),
      substituteFrom: secrets && [{ kind: "Secret" as const, name: valuesSecret(metadata).name }],
    });
    const objects = [
      ...(secrets ? [secret(valuesSecret(metadata), secrets)] : []),
      ...(unit.helm ? helmObjects(metadata, unit, unit.helm, spec, reveal) : []),
      ...(unit.kustomization
        ? kustomizationObjects(
            metadata,
            unit.kustomization,
            { prune: true, wait: true, timeout: "5m", targetNamespace: unit.namespace, postBuild, ...spec },
            reveal,
          )
        : []),
    ];
    return { name, dependsOn: unit.dependsOn, objects: ownedBy("units", objects) };
  });
}

/** Whether this is a unit's HelmRelease as an earlier Coppice rendered it. */
export const lacksDriftDetection = (item: KubeObject): boolean =>
  isKind(item, "HelmRelease") && componentOf(item) === "units" && !item.spec?.driftDetection;
