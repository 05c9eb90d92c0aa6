// Patches are written for the management cluster. This decides which of their results the bootstrap cluster can run.
import { dig, unique } from "../../lib/data";
import { idOf, type KubeObject } from "../../lib/objects";
import { podOf } from "../../lib/pods";
import { controllerOf } from "./components";
import { needsOf } from "./needs";

const PLAIN_VOLUME = /^(name|emptyDir|configMap|secret|projected|downwardAPI)$/;
const SITE_FIELDS = ["serviceAccountName", "nodeName", "runtimeClassName", "schedulerName"];

/** Whether a patched controller asks for nodes, storage or rights that only the management cluster has. */
function isBoundToSite(patched: KubeObject, original: KubeObject): boolean {
  const [spec, before] = [podOf(patched)?.spec, podOf(original)?.spec];
  const placement = JSON.stringify([dig(spec, "affinity"), dig(spec, "topologySpreadConstraints")]);
  return (
    /requiredDuringScheduling|DoNotSchedule/.test(placement) ||
    Object.keys(dig(spec, "nodeSelector") ?? {}).some((label) => label !== "kubernetes.io/os") ||
    SITE_FIELDS.some((field) => dig(spec, field) !== dig(before, field)) ||
    (spec?.volumes ?? []).some((volume) => !Object.keys(volume).every((key) => PLAIN_VOLUME.test(key)))
  );
}

/** The ClusterRole that a binding gives. */
function roleOf(binding: KubeObject): string[] {
  const name = dig(binding, "roleRef", "kind") === "ClusterRole" && dig(binding, "roleRef", "name");
  return typeof name === "string" ? [`ClusterRole.rbac.authorization.k8s.io/${name}`] : [];
}

/**
 * The `original` objects as they are in `built`. A controller gets all its changes, with the objects that it then needs,
 * or none of them.
 */
export function portablePart(original: readonly KubeObject[], built: readonly KubeObject[]): KubeObject[] {
  const byId = new Map(built.map((item) => [idOf(item), item]));
  const controllers = original.filter(({ kind }) => kind === "Deployment");
  // A folder that renames or moves Flux leaves nothing to compare.
  if (controllers.length > 0 && !controllers.some((item) => byId.has(idOf(item)))) return [...original];

  const unchanged = controllers.filter((item) => {
    const patched = byId.get(idOf(item));
    return (
      patched &&
      (isBoundToSite(patched, item) || needsOf(patched).some(({ id, isOptional }) => !isOptional && !byId.has(id)))
    );
  });
  const names = new Set(unchanged.map(controllerOf));
  const taken = original.flatMap((item) => (names.has(controllerOf(item)) ? item : (byId.get(idOf(item)) ?? [])));
  const ids = [...taken.flatMap(needsOf).map(({ id }) => id), ...taken.flatMap(roleOf)];
  const needed = ids.flatMap((id) => byId.get(id) ?? []);
  return unique([...taken, ...needed]);
}
