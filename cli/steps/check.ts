import { awaitMachines, type Expected } from "../../components/cluster/check";
import { deleteOwnChecks } from "../../components/cluster/health-checks";
import { connect, type Credentials } from "../../lib/credentials";
import type { KubeObject } from "../../lib/objects";
import { isListedIn } from "../../lib/process";
import { log, phase } from "../../lib/progress";

export async function checkStep(input: { credentials: Credentials; clusters: Expected[] }): Promise<void> {
  const kube = await connect(input.credentials);
  await phase("Checking the machines", async () => {
    for (const expected of input.clusters)
      if (isListedIn("COPPICE_UNCHECKED", expected.cluster))
        log(`warning: the machines of ${expected.cluster} were not checked.`);
      else await awaitMachines(kube, expected);
  });
}

export const dropChecksStep = async (input: { credentials: Credentials; checks: KubeObject[] }): Promise<void> =>
  deleteOwnChecks(await connect(input.credentials), input.checks);
