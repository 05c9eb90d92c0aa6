import { adoptionEnv } from "../components/platform/adoption";
import { userPath } from "../components/platform/project";
import { identify, propose } from "../components/recovery/adoption";
import type { Access } from "../lib/credentials";
import { count } from "../lib/data";
import { CoppiceError } from "../lib/errors";
import { readText } from "../lib/files";
import { openKube } from "../lib/kube";
import { log, phase, warnOnlyOnce } from "../lib/progress";
import { ensureBackend } from "./pulumi";
import { requireName } from "./run/confirm";
import { prepareStack, update } from "./start";
import { openTarget, readState, sessionFor, type Target } from "./target";

interface Options {
  readonly yes?: boolean;
  readonly verbose?: boolean;
}

const hasState = ({ name }: Target): CoppiceError =>
  new CoppiceError(
    `The stack ${name} already has a state, so nothing was changed. \`coppice status ${name}\` shows its clusters.`,
  );

/** Takes a running cluster into the stack's state, by an update that finds everything in place. */
export async function adoptCluster(target: Target, credentials: Access, { yes, verbose }: Options): Promise<void> {
  const { session, secrets } = await sessionFor(target);
  const { adoption, clusters, changes } = await phase("Comparing the stack with the cluster", () =>
    propose(session, credentials, secrets),
  );
  const plan = [
    `This takes ${count(clusters, "cluster")} into a new state for the stack ${target.name}, and changes no machine.`,
    changes.length > 0 ? "It also applies where the stack differs from them:" : "They are as the stack says.",
    ...changes.map((line) => `  ${line}`),
  ];
  await requireName(credentials.cluster, plan.join("\n"), yes);
  await prepareStack(target);
  await update(target, { verbose, isAgreed: true, adoption: adoptionEnv(adoption) });
}

export async function adopt(argument: string, options: Options & { kubeconfig: string }): Promise<void> {
  const started = Date.now();
  warnOnlyOnce();
  const target = openTarget(argument);
  const kube = openKube("the kubeconfig's cluster", readText(userPath(options.kubeconfig)));
  ensureBackend(target.root, target.file);
  const { deployed, credentials } = await readState(target);
  if (deployed) throw hasState(target);
  const access = await identify(kube, (await sessionFor(target)).session);
  // An update that was refused has left no cluster in the state, and an adoption that was cut short this very one.
  if (Object.keys(credentials).length > 0 && credentials[access.cluster]?.serverCa !== access.serverCa)
    throw hasState(target);
  await adoptCluster(target, access, options);
  log(`The stack ${target.name} has a state again, after ${Math.round((Date.now() - started) / 1000)} s.`);
}
