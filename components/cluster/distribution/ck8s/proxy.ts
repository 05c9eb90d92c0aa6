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

const KUBECTL = "k8s kubectl -n kube-system";
const EVERYTHING = JSON.stringify({ spec: { template: { spec: { tolerations: [{ operator: "Exists" }] } } } });

const tolerate = (target: string): string => `${KUBECTL} patch ${target} --type=merge -p ${shellWord(EVERYTHING)}`;

/** For five minutes or more, since the snap installs its charts in the background. */
const retried = (command: string): string => `for _ in $(seq 60); do ${command} && break; sleep 5; done`;

/** Lets the proxy, and what gives it a network, run on a control plane that has taints of the stack's own. */
export function tolerationCommands({ cni }: Cluster, { isControlPlane, taints = [] }: Pool): string[] {
  const own = untolerated(taints, TOLERATED).filter(({ key }) => !PASSING.test(key));
  if (!isControlPlane || own.length === 0) return [];
  // From Cilium 1.18 its operator no longer tolerates everything, and no other node can join until it has run. Each
  // upgrade of the chart takes the patch back, so it is repeated until the proxy runs.
  const operator = `${tolerate("deployment/cilium-operator")} && ${KUBECTL} rollout status daemonset/k8sd-proxy --timeout=5s`;
  return [
    // On every node, because the cluster may get its first such taint from a rollout.
    retried(tolerate("daemonset/k8sd-proxy")),
    ...when(cni === "cilium", `if [ -f ${MANIFESTS}/00-k8sd-proxy.yaml ]; then ${retried(operator)}; fi`),
  ];
}

/** Only a warning, because the machine image or a command may bring a CNI. */
export const checkPodNetwork = ({ cni, controlPlane: { files = [] } }: Cluster): Problem[] =>
  warningIf(
    cni === "none" && !files.some(({ path }) => path.startsWith(`${MANIFESTS}/`)),
    "network.cni",
    `with none, no second node can join until the pod k8sd-proxy has a network, and units come later than that; give controlPlane.files the CNI's manifest as ${MANIFESTS}/NAME.yaml`,
  );
