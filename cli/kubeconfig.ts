import { kubeconfigOf } from "../lib/credentials";
import { clusterOf, type ClusterOption, credentialsOf, openTarget, readState } from "./target";

export async function kubeconfig(argument: string, options: ClusterOption): Promise<void> {
  const target = openTarget(argument);
  const cluster = clusterOf(target, options);
  process.stdout.write(await kubeconfigOf(credentialsOf(await readState(target), cluster)));
}
