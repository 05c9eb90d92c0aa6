import path from "node:path";
import { clustersOf } from "../components/model/stack";
import { userPath } from "../components/platform/project";
import { kubeconfigOf } from "../lib/credentials";
import { privateFile } from "../lib/files";
import { attempt } from "../lib/process";
import { tool } from "../lib/tools";
import { credentialsOf, openTarget, readState } from "./target";

/** Runs kubectl with a context for each of the stack's clusters. The management cluster's is the current one. */
export async function kubectl(argument: string, args: string[]): Promise<void> {
  const target = openTarget(argument);
  const state = await readState(target);
  const built = clustersOf(target.stack).filter(({ name, isManagement }) => isManagement || state.credentials[name]);
  const files = await Promise.all(
    built.map(async (cluster) => privateFile("kubeconfig", await kubeconfigOf(credentialsOf(state, cluster)))),
  );
  const options = { cwd: userPath("."), env: { KUBECONFIG: files.join(path.delimiter) }, interactive: true };
  process.exitCode = (await attempt(await tool("kubectl"), args, options)).code;
}
