// The provider joins and removes every node through a pod on the control plane, of its DaemonSet k8sd-proxy.
import { when } from "../../../../lib/data";
import { CONTROL_PLANE_ROLE } from "../../../../lib/pods";
import { type Problem, warningIf } from "../../../../lib/schema";
import type { Cluster, Pool } from "../../../model/cluster";
import { shellWord } from "../../node-text";
import { type Tolerated, untolerated } from "../tolerations";

/** It is compiled into the provider, so no release's manifest names it. */
export const PROXY_IMAGE = "ghcr.io/canonical/cluster-api-k8s/socat:1.8.0.0";

/** The first node applies these, once. */
export const MANIFESTS = "/capi/manifests";

const TOLERATED: Tolerated = [
  [CONTROL_PLANE_ROLE, "NoSchedule"],
  ["node-role.kubernetes.io/master", "NoSchedule"],
];

/** Taints that their controllers remove once a node is ready. */
const PASSING = /(uninitialized|not-ready)$/;

/** Tries for five minutes, since the snap installs its charts in the background. */
const patch = (target: string, type: string, change: unknown): string =>
  `for _ in $(seq 60); do k8s kubectl -n kube-system patch ${target} --type=${type} -p ${shellWord(JSON.stringify(change))} && break; sleep 5; done`;

/** Lets the proxy, and what gives it a network, run on a control plane that has taints of the stack's own. */
export function tolerationCommands({ cni }: Cluster, { isControlPlane, taints = [] }: Pool): string[] {
  const own = untolerated(taints, TOLERATED).filter(({ key }) => !PASSING.test(key));
  if (!isControlPlane || own.length === 0) return [];
  // From Cilium 1.18 its operator no longer tolerates everything, and no other node can join until it has run.
  const additions = own.map(({ key, effect }) => ({
    op: "add",
    path: "/spec/template/spec/tolerations/-",
    value: { key, operator: "Exists", effect },
  }));
  return [
    // On every node, because the cluster may get its first such taint from a rollout.
    patch("daemonset/k8sd-proxy", "merge", { spec: { template: { spec: { tolerations: [{ operator: "Exists" }] } } } }),
    ...when(
      cni === "cilium",
      `if [ -f ${MANIFESTS}/00-k8sd-proxy.yaml ]; then ${patch("deployment/cilium-operator", "json", additions)}; fi`,
    ),
  ];
}

/** Only a warning, because the machine image or a command may bring a CNI. */
export const checkPodNetwork = ({ cni, controlPlane: { files = [] } }: Cluster): Problem[] =>
  warningIf(
    cni === "none" && !files.some(({ path }) => path.startsWith(`${MANIFESTS}/`)),
    "network.cni",
    `with none, no second node can join until the pod k8sd-proxy has a network, and units come later than that; give controlPlane.files the CNI's manifest as ${MANIFESTS}/NAME.yaml`,
  );
