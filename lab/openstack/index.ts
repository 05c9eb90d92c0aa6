import { clusterSettings } from "../../components/cluster/settings";
import { resolveCluster } from "../../components/platform/resolve";
import { type Data, dig, merge } from "../../lib/data";
import { machineImageTasks } from "../machine-image";
import { kubeVipTasks } from "../metal/kube-vip";
import type { LabProvider } from "../provider";
import { clearState, startCloud } from "./cloud";
import { CA_FILE, cloudsYaml } from "./layout";
import { cloudTasks, controllerTasks } from "./tasks";

const RULES = ["spec", "managedSecurityGroups", "allNodesSecurityGroupRules"];

/** The lab's stacks have `cni: none`. This gives them the rules that the product renders for Calico, and no others. */
function calicoRulesPatch(): Data {
  const capo = { cloudsYaml: { secret: "any" }, network: { name: "any" } };
  const withCalico = clusterSettings.parse({ infrastructure: "capo", capo });
  const cluster = resolveCluster(withCalico, {});
  const { object } = cluster.infrastructure.cluster(cluster, () => "");
  return {
    target: { kind: object.kind },
    patch: JSON.stringify([{ op: "add", path: `/${RULES.join("/")}`, value: dig(object, ...RULES) ?? [] }]),
  };
}

/** Real OpenStack services, whose servers are containers. */
export const openstack: LabProvider = {
  tasks: [...machineImageTasks, ...cloudTasks, ...controllerTasks, ...kubeVipTasks],
  releases: ["openstack-resource-controller", "infrastructure-openstack", "cloud-provider-openstack"],
  start: startCloud,
  clear: clearState,
  env: () => ({ OS_CLOUDS_YAML: cloudsYaml() }),
  adaptCluster: (cluster, inherited) => ({
    ...cluster,
    capo: merge({ ca: { file: CA_FILE }, allowAllInClusterTraffic: false }, inherited.capo),
    // The stack's own patches come after it, and so can take a rule out.
    patches: [calicoRulesPatch(), ...((inherited.patches ?? []) as unknown[])],
  }),
};
