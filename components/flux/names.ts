// `flux bootstrap` ends the names of Flux's roles and quota in their namespace. The release's own file does not.
import { isData } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";
import type { FluxSettings } from "../model/settings/flux";
import { FLUX_NAMESPACE, type FluxComponent } from "./components";
import { everyPatchOf } from "./directory";

const NAMES = ["crd-controller", "cluster-reconciler", "flux-edit", "flux-view", "critical-pods"];
const KINDS = ["ClusterRole", "ClusterRoleBinding", "ResourceQuota"];
const SUFFIX = `-${FLUX_NAMESPACE}`;

const renamed = <T extends { name?: unknown }>(named: T): T =>
  NAMES.includes(String(named.name)) ? { ...named, name: String(named.name) + SUFFIX } : named;

export const bootstrapNames: FluxComponent = {
  edit: (release) =>
    release.map((item): KubeObject => ({
      ...item,
      metadata: renamed(item.metadata),
      ...(isData(item.roleRef) && { roleRef: renamed(item.roleRef) }),
    })),
};

/** A target's kind and name are regular expressions. kustomize itself reports one that is not valid. */
function selects(pattern: string, name: string): boolean {
  try {
    return RegExp(`^(?:${pattern})$`).test(name);
  } catch {
    return false;
  }
}

/** A target with no kind may be meant for the Namespace or the sync objects. */
const isForRoles = (kind: string | undefined, name: string): boolean =>
  kind === undefined ? !selects(name, FLUX_NAMESPACE) : KINDS.some((item) => selects(kind, item));

/** Other stacks keep the release's names, to which their users may have bound. */
export function usesBootstrapNames({ patches, directory }: FluxSettings): boolean {
  const text = JSON.stringify([patches, directory?.files]);
  const patterns = [...patches, ...(directory ? everyPatchOf(directory) : [])].flatMap(({ target }) =>
    target?.name !== undefined && isForRoles(target.kind, target.name) ? target.name : [],
  );
  return NAMES.some(
    (name) =>
      text.includes(name + SUFFIX) ||
      patterns.some((pattern) => selects(pattern, name + SUFFIX) && !selects(pattern, name)),
  );
}
