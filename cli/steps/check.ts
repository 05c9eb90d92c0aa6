import { awaitMachines, type Expected } from "../../components/cluster/check";
import { connect, type Credentials } from "../../lib/credentials";
import { phase } from "../../lib/progress";

export async function checkStep(input: { credentials: Credentials; clusters: Expected[] }): Promise<void> {
  const kube = await connect(input.credentials);
  await phase("Checking the machines", async () => {
    for (const expected of input.clusters) await awaitMachines(kube, expected);
  });
}
