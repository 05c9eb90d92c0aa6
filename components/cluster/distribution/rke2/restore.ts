import { pasteable } from "../../../../lib/commands";
import { lines, when } from "../../../../lib/data";
import type { Store } from "../../../model/backup";
import type { Cluster } from "../../../model/cluster";
import { checksItself, rejoinScript, restoreScript, stopScript } from "./restore-scripts";

/** A command for the machine that runs Coppice. */
const here = (command: string): string => `   ${pasteable(`Run: ${command}`)}`;

/** RKE2 restores itself, from a shell on its nodes. The scripts are not indented, so that they can be pasted. */
export function rke2RestoreSteps(cluster: Cluster, store: Store, snapshot: string, management: Cluster): string {
  const { name, isManagement } = cluster;
  const kubectl = (args: string): string => here(`kubectl --context ${management.name} -n ${name} ${args}`);
  const setPause = (paused: string): string =>
    kubectl(`patch cluster ${name} --type=merge -p '{"spec":{"paused":${paused}}}'`);
  return lines(
    `To restore ${name} to ${snapshot}:`,
    "Paste each script into a root shell on its node. If that of step 3 or 4 fails, run that of step 2 there, and try again.",
    "",
    "1. If the management cluster answers, pause Cluster API.",
    setPause("true"),
    "",
    "2. Stop every control plane node. Power off any that you cannot reach, and do not start it again.",
    "",
    ...stopScript(cluster),
    "",
    "3. Restore on one of them. A host that was never in the cluster first needs token, etcd-s3-access-key,",
    "   etcd-s3-secret-key and any etcd-s3-endpoint-ca in /etc/rancher/rke2/config.yaml.",
    `   This prints the token, as ${name}-token in base64.`,
    here("coppice pulumi stack output recovery --show-secrets"),
    "",
    ...restoreScript(cluster, store, snapshot),
    "",
    ...when(
      isManagement,
      "   The snapshot has the Machines of its own time, and is not paused. If any machine has changed since, repeat step 1",
      "   as soon as it works, and compare this list with the machines that exist before you resume.",
      kubectl("get machines"),
      "",
    ),
    "4. Rejoin each of the others, one at a time. First type `export RESTORED=ADDRESS` there, with the restored node's own",
    "   address, and not the cluster's.",
    "",
    ...rejoinScript(),
    "",
    "5. Resume, once every control plane node is Ready.",
    setPause("null"),
    ...when(
      checksItself(cluster),
      "   Step 3 has deleted the control plane's health check. Put it back.",
      here("coppice start"),
    ),
  );
}
