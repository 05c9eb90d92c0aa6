// Reads what a bundle holds beyond the report. Whatever fails is noted, and the rest goes on.
import { mapConcurrently } from "../../lib/concurrency";
import { unique, when } from "../../lib/data";
import { messageOf } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { asKind, conditionOf, idOf, type KubeObject, type ObjectOf, ofKind } from "../../lib/objects";
import { isWorkload } from "./expected";
import { look, type Want } from "./view";

/** What to read in one cluster. */
export interface Scope {
  readonly kube: Kube;
  readonly namespaces: readonly string[];
  /** Those that the report was made from. */
  readonly objects: readonly KubeObject[];
  /** The Deployments and DaemonSets whose logs are wanted. */
  readonly controllers: readonly KubeObject[];
  readonly wants: readonly Want[];
}

/** Nothing here has been redacted yet. */
export interface Collected {
  readonly objects: KubeObject[];
  readonly events: KubeObject[];
  /** By file name. */
  readonly logs: Record<string, string>;
  /** Read only so that their values can be hidden. */
  readonly secrets: KubeObject[];
  readonly omissions: string[];
}

const LOG_LINES = 2000;
/** For each controller, since a DaemonSet has a pod on every node. */
const MAX_PODS = 3;
const CONCURRENT_LOGS = 8;

const isReady = (pod: KubeObject): boolean => conditionOf(pod, "Ready")?.status === "True";

/** The sick ones first. */
function podsOf(controller: KubeObject, pods: readonly ObjectOf<"Pod">[]): ObjectOf<"Pod">[] {
  const labels = Object.entries(asKind(controller, "Deployment", "DaemonSet")?.spec?.selector?.matchLabels ?? {});
  return pods
    .filter(({ metadata }) => metadata.namespace === controller.metadata.namespace && labels.length > 0)
    .filter(({ metadata }) => labels.every(([key, value]) => metadata.labels?.[key] === value))
    .sort((a, b) => Number(isReady(a)) - Number(isReady(b)))
    .slice(0, MAX_PODS);
}

/** A container that has restarted gave its reason in the log before. */
const logsOf = (pod: ObjectOf<"Pod">) =>
  [
    ...(pod.status?.initContainerStatuses ?? []).filter(({ state }) => state?.terminated?.exitCode !== 0),
    ...(pod.status?.containerStatuses ?? []),
  ].flatMap(({ name: container = "", restartCount }) =>
    [false, ...when(restartCount, true)].map((previous) => ({
      pod,
      options: { container, previous, lines: LOG_LINES },
      file: `${pod.metadata.namespace ?? ""}/${pod.metadata.name}.${container}${previous ? ".previous" : ""}.log`,
    })),
  );

export async function collect({ kube, namespaces, objects, controllers, wants }: Scope): Promise<Collected> {
  const everywhere = ["Secret", "Pod", "Event"].flatMap((type) => namespaces.map((name): Want => [type, name]));
  const nothing = { objects: [...objects], events: [], logs: {}, secrets: [] };
  const view = await look(kube, [...everywhere, ...wants]).catch(messageOf);
  if (typeof view === "string") return { ...nothing, omissions: [`its pods, events and logs: ${view}`] };

  const omissions = [...view.failures].map(([type, error]) => `${type}: ${error}`);
  const found = namespaces.flatMap((name) => view.in(name));
  const others = found.filter(({ kind }) => kind !== "Secret" && kind !== "Event");
  const all = [...new Map([...objects, ...others].map((item) => [idOf(item), item])).values()];
  if (!view.knows("Secret"))
    return { ...nothing, omissions: [...omissions, "its pods, events and logs, which may quote those Secrets"] };

  const pods = unique(controllers.filter(isWorkload).flatMap((item) => podsOf(item, ofKind(others, "Pod"))));
  const logs: Record<string, string> = {};
  await mapConcurrently(pods.flatMap(logsOf), CONCURRENT_LOGS, async ({ pod, options, file }) => {
    try {
      logs[file] = await kube.podLog(pod, options);
    } catch (error) {
      omissions.push(`the log ${file}: ${messageOf(error)}`);
    }
  });
  return {
    objects: all,
    events: found.filter(({ kind }) => kind === "Event"),
    logs,
    secrets: ofKind(found, "Secret"),
    omissions,
  };
}
