// The files of a support bundle.
import { mapConcurrently } from "../../lib/concurrency";
import { lines, unique, when } from "../../lib/data";
import type { Kube } from "../../lib/kube/types";
import { conditionsOf, idOf, type KubeObject, ofKind, type Strings } from "../../lib/objects";
import { collect, type Collected, type Scope } from "./collect";
import { excerptOf } from "./excerpt";
import { type Observation, unitNamespaceOf } from "./observe";
import type { Redactor } from "./redact";
import type { Report } from "./report";
import { textOf } from "./text";
import type { View, Want } from "./view";

export interface BundleInput {
  readonly report: Report;
  readonly observations: readonly Observation[];
  readonly management: string;
  readonly kubes: Readonly<Record<string, Kube>>;
  /** The management cluster's controllers, whose logs tell of every cluster. */
  readonly providers: readonly KubeObject[];
  /** It knows the stack's secrets and the clusters' keys. */
  readonly redactor: Redactor;
  readonly omissions: readonly string[];
}

const CONCURRENT_CLUSTERS = 10;

/** Beside the pools and Machines, these say why one does not come or go. */
const MORE_TYPES = ["MachineSet.cluster.x-k8s.io", "MachineHealthCheck.cluster.x-k8s.io"];

const namespacesOf = (objects: readonly KubeObject[]): string[] =>
  objects.flatMap(({ metadata }) => metadata.namespace ?? []);

const ownObjectsOf = ({ expected }: Observation): KubeObject[] => expected.components.flatMap(({ objects }) => objects);

/** A list of all namespaces also has what the users run, which is no part of a bundle. */
function scopeOf(kube: Kube, view: View, controllers: KubeObject[], more: string[] = [], wants: Want[] = []): Scope {
  // The events of Nodes are in `default`.
  const namespaces = unique(["kube-system", "default", ...namespacesOf(controllers), ...more]);
  return { kube, namespaces, controllers, wants, objects: [undefined, ...namespaces].flatMap((name) => view.in(name)) };
}

/** By cluster, what to read there, or why nothing can be. */
function scopesOf({ observations, management, kubes, providers }: BundleInput): [string, Scope | string][] {
  const never = "its API has never answered, and the bootstrap cluster is not read";
  const [managed, kube] = [observations[0]?.managed, kubes[management]];
  const clusters = observations.map(({ expected }) => expected.cluster);
  const names = clusters.map(({ name }) => name);
  const wants = MORE_TYPES.flatMap((type) => names.map((name): Want => [type, name]));
  const workloads = observations
    .filter(({ expected }) => !expected.cluster.isManagement)
    .map((observation): [string, Scope | string] => {
      const { name } = observation.expected.cluster;
      const [own, view] = [kubes[name], observation.inside?.value];
      return [name, own && view ? scopeOf(own, view, ownObjectsOf(observation)) : (observation.inside?.error ?? never)];
    });
  return [
    [
      management,
      kube && managed?.value
        ? scopeOf(kube, managed.value.view, [...providers], [...names, ...clusters.map(unitNamespaceOf)], wants)
        : (managed?.error ?? never),
    ],
    ...workloads,
  ];
}

const json = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;

const conditionLines = (objects: readonly KubeObject[]): string[] =>
  objects.flatMap((item) =>
    conditionsOf(item).map(
      ({ type, status, reason = "", message = "" }) => `${idOf(item)}  ${type}=${status}  ${reason}  ${message}`,
    ),
  );

const eventLines = (events: readonly KubeObject[]): string[] =>
  ofKind(events, "Event")
    .map(({ series, lastTimestamp, eventTime, type, reason, involvedObject: about, message, metadata }) =>
      [
        series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp,
        type,
        reason,
        [about?.kind, about?.namespace, about?.name].filter(Boolean).join("/"),
        message,
      ].join("  "),
    )
    .sort();

function filesOf(name: string, { objects, events, logs }: Collected, redactor: Redactor): [string, string][] {
  const listing = (items: string[]): string =>
    items
      .map(
        (line) =>
          `${redactor
            .text(line)
            .replace(/\s*\n\s*/g, " ")
            .trim()}\n`,
      )
      .join("");
  return [
    [`${name}/objects.json`, json(redactor.data(objects.map(excerptOf)))],
    [`${name}/conditions.txt`, listing(conditionLines(objects))],
    ...when<[string, string]>(events.length > 0, [`${name}/events.txt`, listing(eventLines(events))]),
    ...Object.entries(logs).map(([file, text]): [string, string] => [`${name}/logs/${file}`, redactor.text(text)]),
  ];
}

/** By path. */
export async function bundleFiles(input: BundleInput): Promise<Strings> {
  const { redactor } = input;
  const clusters = await mapConcurrently(scopesOf(input), CONCURRENT_CLUSTERS, async ([name, scope]) => {
    if (typeof scope === "string") return { name, found: undefined, omissions: [`everything: ${scope}`] };
    const found = await collect(scope);
    return { name, found, omissions: found.omissions };
  });
  // One cluster's log can quote another's Secret, so all are known before anything is written.
  for (const { found } of clusters) redactor.addSecrets(found?.secrets ?? []);
  const report = redactor.data(input.report);
  const omissions = [
    "Secrets, ConfigMaps, most annotations, node configuration, Helm values, and containers' arguments and environment",
    ...input.omissions,
    ...clusters.flatMap(({ name, omissions: own }) => own.map((text) => `${name}: ${text}`)),
  ];
  return Object.fromEntries<string>([
    ["status.txt", textOf(report)],
    ["status.json", json(report)],
    ["left-out.txt", lines(...redactor.data(omissions))],
    ...clusters.flatMap(({ name, found }) => (found ? filesOf(name, found, redactor) : [])),
  ]);
}
