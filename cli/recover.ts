import { storeOf } from "../components/cluster/backup-store";
import { rewriteSecrets } from "../components/cluster/security/rewrite";
import { takeSnapshot } from "../components/etcd-backup/take";
import type { Cluster } from "../components/model/cluster";
import { type Session, timeoutOf } from "../components/model/session";
import { ownObjects } from "../components/platform/objects";
import { machineChecks, requireChecks } from "../components/platform/preflight";
import { reviewStack } from "../components/platform/review";
import { machineChanges } from "../components/recovery/adoption";
import { heldText, resumeMatching } from "../components/recovery/census";
import { heldClusters } from "../components/recovery/hold";
import { closeJournal, type Journal, readJournal } from "../components/recovery/journal";
import { letBootstrapGo, managementJournal, recoverManagement } from "../components/recovery/management";
import type { Loss } from "../components/recovery/rebuild";
import { isAnswering, stillAnswers } from "../components/recovery/survivors";
import { recoverWorkload, unfinishedWorkload } from "../components/recovery/workload";
import { type Access, connect } from "../lib/credentials";
import { mapValues } from "../lib/data";
import { CoppiceError, messageOf } from "../lib/errors";
import { privateFile } from "../lib/files";
import type { Kube } from "../lib/kube";
import type { Strings } from "../lib/objects";
import { log, phase, warnOnlyOnce } from "../lib/progress";
import { adoptCluster } from "./adopt";
import { observeStack } from "./drift";
import { ensureBackend, pulumi } from "./pulumi";
import { planRecovery } from "./recover-plan";
import { readRecoveryFile, readStateOr, type Recovery } from "./recovery-file";
import { requireName } from "./run/confirm";
import { authorityOf, fetchOwn, subjectOf } from "./snapshots";
import { prepareStack, update } from "./start";
import {
  clusterOf,
  type ClusterOption,
  credentialsOf,
  openTarget,
  readState,
  sessionFor,
  type State,
  type Target,
} from "./target";

interface Options extends ClusterOption {
  readonly snapshot?: string;
  readonly recovery?: string;
  readonly accept?: string[];
  readonly yes?: boolean;
  readonly verbose?: boolean;
}

interface Context {
  readonly target: Target;
  readonly cluster: Cluster;
  readonly session: Session;
  readonly secrets: Strings;
  readonly state: State;
  readonly options: Options;
}

function recoveryOf({ cluster, state, options, target }: Context): Recovery {
  const stored = mapValues(state.credentials, ({ recovery }) => recovery);
  const all = { ...(options.recovery === undefined ? {} : readRecoveryFile(options.recovery)), ...stored };
  const { name } = cluster;
  const lacking = ["ca", "etcd", "proxy", "sa"]
    .map((suffix) => `${name}-${suffix}`)
    .filter((secret) => !all[name]?.[secret]?.["tls.key"]);
  if (lacking.length === 0) return all;
  throw new CoppiceError(
    options.recovery === undefined
      ? `The state of ${target.name} does not have ${name}. Give the stack's saved recovery output with --recovery FILE.`
      : `--recovery: ${options.recovery} lacks the Secret ${lacking.join(", ")} of ${name}.`,
  );
}

/** Checks everything and asks. Returns where the recovery starts, which is further on if an earlier run was cut short. */
async function begin(context: Context, earlier: Journal | undefined, management?: Kube): Promise<[Loss, Journal]> {
  const { session, cluster, options } = context;
  const recovery = recoveryOf(context);
  const own = recovery[cluster.name] ?? {};
  const loss = { session, cluster, recovery: own };
  if (earlier?.stage === "resuming") {
    log(`Carrying on with the recovery of ${cluster.name}, which has the data of ${earlier.snapshot} already.`);
    return [loss, earlier];
  }
  const snapshot = await fetchOwn(
    subjectOf(context.target, cluster),
    options.snapshot ?? earlier?.snapshot,
    authorityOf(cluster, own),
  );
  const plan = await planRecovery({
    session,
    cluster,
    recovery,
    snapshot,
    management,
    hasBegun: earlier !== undefined && earlier.stage !== "clearing",
  });
  await requireName(cluster.name, plan, options.yes);
  const stage = cluster.isManagement ? "building" : "clearing";
  return [
    { ...loss, snapshot: snapshot.file },
    { format: 1, stage, ...earlier, snapshot: snapshot.id },
  ];
}

/** Where the infrastructure chooses the endpoint, it is now another. The state has it in every step and provider. */
async function moveEndpoint({ root, name }: Target, state: State, { cluster, server }: Access): Promise<void> {
  const old = state.credentials[cluster]?.server;
  if (old === undefined || old === server) return;
  const sharing = Object.values(state.credentials).find((other) => other.cluster !== cluster && other.server === old);
  if (sharing)
    throw new CoppiceError(
      `${cluster} is now at ${server}, but the state has ${old} for ${sharing.cluster} too. Remove the state, and run this again with --recovery.`,
    );
  const json = await pulumi(root, "stack", "export", "--show-secrets", "--stack", name);
  const moved = json.replace(/https:\/\/[^\s"\\/]+/g, (url) => (url === old ? server : url));
  await pulumi(root, "stack", "import", "--stack", name, "--file", privateFile("state.json", moved));
  log(`${cluster} is now at ${server}, and no longer at ${old}. Get its kubeconfig again.`);
}

/** Brings back what the stack applied after the snapshot, unless that would change a machine or uninstall anything. */
async function catchUp({ target, session, secrets, options }: Context, access: Access): Promise<void> {
  const state = await readState(target);
  if (!state.deployed) return adoptCluster(target, access, { ...options, yes: true });
  const { baseline } = await observeStack(target, state);
  const { plan } = await reviewStack(target.stack, baseline, session.upstream, secrets);
  const obstacles = [
    ...plan.refusals,
    ...machineChanges(plan),
    ...plan.uninstalls.map(({ name }) => `it would uninstall ${name}`),
  ];
  if (obstacles.length > 0)
    throw new CoppiceError(
      [...obstacles, `Read \`coppice plan ${target.name}\`, and then run \`coppice start ${target.name}\`.`].join("\n"),
    );
  await prepareStack(target);
  await update(target, { verbose: options.verbose, isAgreed: true, refresh: true });
}

/** The older snapshots describe machines that are gone. */
async function backUp({ stack }: Target, cluster: Cluster, access: Access): Promise<void> {
  if (!storeOf(cluster)) return;
  const take = async (): Promise<string> => {
    const kube = await connect(access);
    // They may also be older than the key.
    if (cluster.settings.encryptSecrets) await rewriteSecrets(kube, timeoutOf(stack, "ready"));
    return takeSnapshot(kube, cluster.settings.distribution);
  };
  log(
    await phase(`Taking a snapshot of ${cluster.name}`, take).catch((error: unknown) => `warning: ${messageOf(error)}`),
  );
}

/** `close` ends the recovery, so that a later loss is a new one. What may be left of it then, `coppice start` does. */
async function finish(context: Context, hub: Access, close: () => Promise<void>): Promise<void> {
  const { cluster, target } = context;
  const failure = await catchUp(context, hub).catch(messageOf);
  await close();
  await backUp(target, target.stack.management, hub);
  if (failure !== undefined)
    throw new CoppiceError(`${cluster.name} is recovered, but the stack was not updated:\n${failure}`);
}

/** The cluster itself, if an earlier run left it with only its last steps to go. */
async function nearlyRecovered(known: Access | undefined): Promise<Access | undefined> {
  if (!known || !(await isAnswering(known))) return undefined;
  const kube = await connect(known);
  const isOpen = async (): Promise<boolean> =>
    (await readJournal(kube, known.cluster)) !== undefined || (await heldClusters(kube)).length > 0;
  if (await isOpen().catch(() => false)) return known;
  throw stillAnswers(known);
}

async function ofManagement(context: Context): Promise<void> {
  const { target, session, cluster, state, options } = context;
  const { name } = cluster;
  const known = state.credentials[name];
  const earlier = await managementJournal(session);
  let access = earlier ? undefined : await nearlyRecovered(known);
  const isNew = !access && earlier?.stage !== "resuming";
  if (!access) {
    await requireChecks(machineChecks(target.stack, target.root, false));
    access = await recoverManagement(...(await begin(context, earlier)));
    await moveEndpoint(target, state, access);
    if (known) await letBootstrapGo(session);
  }
  const kube = await connect(access);
  const [wanted, timeout] = [await ownObjects(target.stack), timeoutOf(target.stack, "ready")];
  const held = await phase("Comparing the workload clusters with their Machines", () =>
    resumeMatching({ management: kube, own: name, wanted, accepted: options.accept, timeout }),
  );
  if (held.length > 0) {
    if (isNew) await backUp(target, cluster, access);
    throw new CoppiceError(`${name} is recovered.\n${heldText(held, target.name)}`);
  }
  await finish(context, access, async () => {
    await letBootstrapGo(session);
    await closeJournal(kube, name);
  });
}

async function ofWorkload(context: Context): Promise<void> {
  const { target, cluster, state } = context;
  const hub = credentialsOf(state, target.stack.management);
  const management = await connect(hub);
  const [earlier, known] = [await unfinishedWorkload(management, cluster), state.credentials[cluster.name]];
  if (!earlier && known && (await isAnswering(known))) throw stillAnswers(known);
  const [loss, journal] = await begin(context, earlier, management);
  const access = await recoverWorkload(loss, management, journal);
  await moveEndpoint(target, state, access);
  await backUp(target, cluster, access);
  await finish(context, hub, () => closeJournal(management, cluster.name));
}

export async function recover(argument: string, options: Options): Promise<void> {
  const started = Date.now();
  warnOnlyOnce();
  const target = openTarget(argument);
  const cluster = clusterOf(target, options);
  if (cluster.distribution.backups?.by !== "job")
    throw new CoppiceError(
      `${cluster.name} has ${cluster.settings.distribution}, and recover works only under kubeadm. See docs/recovery.md.`,
    );
  ensureBackend(target.root, target.file);
  const context = {
    target,
    cluster,
    ...(await sessionFor(target)),
    state: await readStateOr(target, options.recovery),
    options,
  };
  await (cluster.isManagement ? ofManagement : ofWorkload)(context);
  log(`${cluster.name} is recovered, after ${Math.round((Date.now() - started) / 1000)} s.`);
}
