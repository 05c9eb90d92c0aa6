import { kubeconfigForPeople } from "../components/cluster/security/oidc";
import { kubeconfigOf } from "../lib/credentials";
import { CoppiceError } from "../lib/errors";
import { clusterOf, type ClusterOption, credentialsOf, openTarget, readState } from "./target";

export async function kubeconfig(argument: string, options: ClusterOption & { oidc?: boolean }): Promise<void> {
  const target = openTarget(argument);
  const cluster = clusterOf(target, options);
  const oidc = options.oidc ? cluster.settings.oidc : undefined;
  if (options.oidc && !oidc) throw new CoppiceError(`--oidc: ${cluster.path.join(".")}.oidc is not set`);
  const credentials = credentialsOf(await readState(target), cluster);
  process.stdout.write(oidc ? kubeconfigForPeople(credentials, oidc) : await kubeconfigOf(credentials));
}
