// RKE2 installs and upgrades its CNI and CoreDNS with Jobs that run on the control plane alone. Only recent releases
// can add to their tolerations, with `job-tolerations` in `helm-controller-arg`.
import { when } from "../../../../lib/data";
import { asKind, type KubeObject } from "../../../../lib/objects";
import { CONTROL_PLANE_ROLE } from "../../../../lib/pods";
import { type Problem, warningIf } from "../../../../lib/schema";
import { compareVersions, minorOf } from "../../../../lib/version";
import { type Cluster, sourceOf } from "../../../model/cluster";
import type { Taint } from "../../../model/settings/node";
import { taintText } from "../../node-files";
import { type Tolerated, untolerated } from "../tolerations";

const TOLERATED: Tolerated = [
  ["CriticalAddonsOnly"],
  [CONTROL_PLANE_ROLE, "NoSchedule"],
  ["node-role.kubernetes.io/etcd", "NoExecute"],
  ["node.kubernetes.io/not-ready", "NoSchedule"],
  ["node.kubernetes.io/network-unavailable", "NoSchedule"],
  ["node.cloudprovider.kubernetes.io/uninitialized", "NoSchedule"],
];

const ADVICE = "use controlPlane.schedulable: false, or a taint with the key CriticalAddonsOnly";

const blocking = (taints: readonly Taint[]): string => untolerated(taints, TOLERATED).map(taintText).join(", ");

/** The first release of each minor that has the option. Every release of a later minor is taken to have it. */
const WITH_OPTION = ["v1.33.13+rke2r2", "v1.34.10", "v1.35.7"];

const setsTolerations = (version: string, files: readonly { content?: string }[] = []): boolean =>
  !WITH_OPTION.some((first) => minorOf(first) === minorOf(version) && compareVersions(version, first) < 0) &&
  files.some(({ content }) => content?.includes("job-tolerations"));

/** Only a warning, because a cluster that got the taint after it was built does run. */
export function checkTaints(cluster: Cluster): Problem[] {
  const taints = blocking(cluster.controlPlane.taints ?? []);
  return warningIf(
    taints && !setsTolerations(cluster.controlPlane.version, cluster.controlPlane.files),
    sourceOf(cluster, cluster.controlPlane, "taints"),
    `${taints} on the control plane keeps RKE2 from installing or upgrading its CNI and CoreDNS; ${ADVICE}`,
  );
}

function parseTaint(text: string): Taint {
  const [, key = text, value, effect] = /^([^=:]*)(?:=(.*))?:(\w+)$/.exec(text) ?? [];
  return { key, value, effect: effect as Taint["effect"] };
}

/** Why the first node of a new control plane would never get its CNI. */
export function firstNodeRejections(plane: KubeObject): string[] {
  const spec = asKind(plane, "RKE2ControlPlane")?.spec;
  const taints = blocking((spec?.agentConfig?.nodeTaints ?? []).map(parseTaint));
  return when(
    taints && spec?.serverConfig?.cni !== "none" && !setsTolerations(spec?.version ?? "", spec?.files),
    `controlPlane.taints: with ${taints}, RKE2 cannot install its CNI, and no node would become Ready; ${ADVICE}`,
  );
}
