import { restoreCluster } from "../components/etcd-backup/restore";
import { type Reached, reachMembers, shellsFor } from "../components/etcd-backup/shells";
import { isUnfinishedWithoutApi } from "../components/etcd-backup/switch";
import type { Cluster } from "../components/model/cluster";
import { timeoutOf } from "../components/model/session";
import { observeLive } from "../components/plan/live";
import { runningAmong } from "../components/plan/running";
import { keysInUse } from "../components/platform/keys";
import { ownObjects } from "../components/platform/objects";
import { heldText, quickly } from "../components/recovery/census";
import { releaseStrayUnits } from "../components/recovery/hold";
import { type Rescue, restoreWithoutApi } from "../components/recovery/without-api";
import { pasteable } from "../lib/commands";
import { type Access, connect } from "../lib/credentials";
import { when } from "../lib/data";
import { CoppiceError, messageOf, required } from "../lib/errors";
import { nameOf } from "../lib/objects";
import { log, retry } from "../lib/progress";
import { readStateOr } from "./recovery-file";
import { requireName } from "./run/confirm";
import { authorityOf, fetchOwn, subjectOf } from "./snapshots";
import { rewriteSecretsStep } from "./steps/keys";
import { clusterOf, type ClusterOption, credentialsOf, openTarget, type State, type Target } from "./target";

interface Options extends ClusterOption {
  readonly snapshot?: string;
  readonly fromMember?: string;
  readonly withoutApi?: boolean;
  readonly recovery?: string;
  readonly ssh?: string[];
  readonly yes?: boolean;
}

/** Long enough for an API that is only restarting. */
const BRIEFLY = { seconds: 15 };

async function needsNoApi(access: Access): Promise<boolean> {
  const reason = await retry("the API", BRIEFLY, async () => isUnfinishedWithoutApi(await quickly(access))).then(
    (isUnfinished) => (isUnfinished ? "the last one did, and has not ended" : undefined),
    (error: unknown) => `that does not answer. ${messageOf(error)}`,
  );
  if (reason !== undefined) log(`The restore goes without the API of ${access.cluster}, because ${reason}`);
  return reason !== undefined;
}

/** The keys of `encryptSecrets` that every API server of the cluster has, which a failed update may have changed. */
async function readableKeys(target: Target, state: State, { name, settings }: Cluster): Promise<string[] | undefined> {
  if (!settings.encryptSecrets) return undefined;
  const live = await quickly(credentialsOf(state, target.stack.management))
    .then(async (kube) => runningAmong(await observeLive(kube, [])))
    .catch(() => undefined);
  if (!live?.has(name))
    log(`warning: the keys of ${name} cannot be seen, so they are taken to be those of the last successful update.`);
  const [first, ...others] = keysInUse(state.deployed?.objects ?? [], live?.has(name) ? live : undefined)(name);
  return first?.reads.filter((key) => others.every(({ reads }) => reads.includes(key)));
}

function memberNamed(members: readonly Reached[], name: string): Reached {
  const found = members.find(({ node, shell }) => node === name || shell.name === name);
  if (found) return found;
  throw new CoppiceError(`--from-member: must be one of ${members.map(({ node }) => node).join(", ")}, found ${name}`);
}

export async function restore(argument: string, options: Options): Promise<void> {
  const started = Date.now();
  const { fromMember, ssh = [], yes } = options;
  if ((options.snapshot === undefined) === (fromMember === undefined))
    throw new CoppiceError("Give either --snapshot or --from-member.");
  const target = openTarget(argument);
  const cluster = clusterOf(target, options);
  // A member's data needs no backups.
  const subject = fromMember === undefined ? subjectOf(target, cluster) : undefined;
  const {
    name,
    distribution: { backups },
  } = cluster;
  if (backups?.by === "distribution" && cluster.settings.encryptSecrets)
    log(
      "warning: these steps do not check the keys. The nodes must have the key of encryptSecrets from the snapshot's time.",
    );
  if (subject && backups?.by === "distribution")
    return void process.stdout.write(
      backups.restoreSteps(cluster, subject.store, options.snapshot ?? "", target.stack.management),
    );
  if (backups?.by !== "job")
    throw new CoppiceError(`--from-member: works only under kubeadm, and ${name} has ${cluster.settings.distribution}`);

  const state = await readStateOr(target, options.recovery);
  const access = credentialsOf(state, cluster);
  const authority = authorityOf(cluster, access.recovery);
  const keys = subject && (await readableKeys(target, state, cluster));
  const snapshot = subject && (await fetchOwn(subject, options.snapshot, authority, keys));
  const [kube, management] = [await connect(access), await connect(credentialsOf(state, target.stack.management))];
  const timeouts = { ready: timeoutOf(target.stack, "ready"), machines: timeoutOf(target.stack, "machines", cluster) };
  const reach = async (): Promise<Reached[]> => reachMembers(await shellsFor(cluster, ssh), authority);
  const undoes = snapshot && `This undoes every change in ${name} since ${snapshot.time.toISOString()}`;

  if (snapshot && !options.withoutApi && !(await needsNoApi(access))) {
    // The infrastructure's own way in is only a safety net here, and this machine may not have it.
    const reached = await (ssh.length > 0 ? reach() : reach().catch(() => []));
    await requireName(name, `${undoes ?? ""}, and its API will be away for a while.`, yes);
    await restoreCluster({ cluster, kube, management, snapshot: snapshot.file, timeout: timeouts.ready, reached });
    if (cluster.isManagement)
      await retry("the units to be read", BRIEFLY, () => releaseStrayUnits(kube)).catch((error: unknown) =>
        log(`warning: \`coppice status\` names any unit that the snapshot has left suspended. ${messageOf(error)}`),
      );
  } else {
    const [first, ...others] = await reach();
    if (!first)
      throw new CoppiceError(
        `No control plane node of ${name} was reached. Name each one that runs with --ssh USER@ADDRESS. If none is left, use \`coppice recover\`.`,
      );
    const members = [first, ...others] as const;
    const confirm: Rescue["confirm"] = (dead) =>
      requireName(
        name,
        [
          `${undoes ?? `This gives ${name} the data of ${fromMember ?? ""}, without what only other members had`}.`,
          `etcd starts anew on ${members.map(({ node }) => node).join(", ")}, and every container there restarts.`,
          ...when(dead.length > 0, `Cluster API then deletes and replaces ${dead.map(nameOf).join(", ")}.`),
          ...when(
            dead.length > 0 && cluster.infrastructure.inventory,
            "Their hosts are turned off. Do not let them boot meanwhile.",
          ),
        ].join("\n"),
        yes,
      );
    const source = snapshot?.file ?? memberNamed(members, required(fromMember, "--from-member"));
    const held = await restoreWithoutApi({
      cluster,
      kube,
      management,
      members,
      areAll: ssh.length === 0,
      source,
      wanted: await ownObjects(target.stack),
      timeouts,
      confirm,
    });
    if (held.length > 0) throw new CoppiceError(`${name} is restored.\n${heldText(held, target.name)}`);
  }
  // The snapshot may be older than the key.
  if (snapshot && cluster.settings.encryptSecrets)
    await rewriteSecretsStep({ credentials: access, timeout: timeouts.ready });
  const seconds = Math.round((Date.now() - started) / 1000);
  console.log(
    snapshot
      ? `${name} is back at ${snapshot.time.toISOString()}, after ${seconds} s. To apply the stack's later changes again, ${pasteable("run: coppice start")}`
      : `${name} is back, after ${seconds} s.`,
  );
}
