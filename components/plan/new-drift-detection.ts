import { idOf, type KubeObject, ofKind } from "../../lib/objects";
import { clustersAmong } from "../cluster/view";
import { lacksDriftDetection } from "../units/objects";

/** A warning for each unit that gets drift detection by no edit of the user's, only from a newer Coppice. */
export function newDriftDetection(before: readonly KubeObject[], after: readonly KubeObject[]): string[] {
  const lacking = new Set(before.filter(lacksDriftDetection).map(idOf));
  return ofKind(after, "HelmRelease")
    .filter((item) => lacking.has(idOf(item)) && item.spec?.driftDetection?.mode === "enabled")
    .map(({ metadata, spec }) => {
      const cluster = (spec?.kubeConfig ? metadata.namespace : clustersAmong(after)[0]?.name) ?? "";
      return `${cluster}: Flux will now undo edits to the objects of the unit ${metadata.name}. First move any that must stay into its values or driftIgnore.`;
    });
}
