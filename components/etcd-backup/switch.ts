// The nodes' switch to the restored data is a two-phase commit. Every node first listens, which commits none of them.
// One write to the record then orders them all, so a restore that is killed has moved either every node or none.
import { dig } from "../../lib/data";
import { CoppiceError, messageOf } from "../../lib/errors";
import type { Kube } from "../../lib/kube/types";
import { configMap, type KubeObject } from "../../lib/objects";
import { retry, type Timeout, waitFor } from "../../lib/progress";
import { liveEtcdctl, type Member, onNode, replaceLostHelpers, SYSTEM } from "./members";
import { graceSeconds, LISTENING, RECORD, SCRIPT, SWITCH_SECONDS } from "./switch-script";

interface SwitchState {
  /** Names one attempt, and its systemd unit. */
  readonly id: string;
  readonly order: "wait" | "switch";
  /** The copy of etcd's data that this was read from. */
  readonly copy: "old" | "restored";
  readonly via?: "shell";
}

const recordOf = (state?: SwitchState): KubeObject => configMap({ name: RECORD, namespace: SYSTEM }, { ...state });

export const RECORD_KEY = `/registry/configmaps/${SYSTEM}/${RECORD}`;

/** Earlier releases named their units in the same way, so theirs are waited for too. */
export const newAttemptId = (): string => `${RECORD}-${Date.now().toString(36)}`;
const LIST_UNITS = `systemctl list-units --plain --no-legend --full --state=active,activating,deactivating '${RECORD}-*'`;

const readRecord = async (kube: Kube): Promise<SwitchState | undefined> =>
  dig((await kube.live([recordOf()]))[0], "data") as SwitchState | undefined;

/** Nodes that listen end when the record goes. After the order, it must stay until they have settled. */
export const deleteRecord = (kube: Kube): Promise<void> => kube.delete([recordOf()]);

/** Writes the record as the restored data must have it, for the graft to copy. No node listens yet. */
export const recordForGraft = (kube: Kube, id: string): Promise<void> =>
  kube.apply([recordOf({ id, order: "switch", copy: "restored" })]);

/** The same for a restore that needs no API. The record stays until that has ended. */
export const recordWithoutApi = (id: string): KubeObject =>
  recordOf({ id, order: "switch", copy: "restored", via: "shell" });

/** Such a restore has held clusters and dead Machines to see to, which one through the API knows nothing of. */
export const isUnfinishedWithoutApi = async (kube: Kube): Promise<boolean> => (await readRecord(kube))?.via === "shell";

export async function dismissListeners(kube: Kube): Promise<void> {
  if ((await readRecord(kube))?.order === "wait") await deleteRecord(kube);
}

export async function startListeners(kube: Kube, members: readonly Member[], id: string): Promise<void> {
  await kube.apply([recordOf({ id, order: "wait", copy: "old" })]);
  for (const member of members)
    await onNode(kube, member, `systemd-run --unit=${id} --property=Restart=on-abnormal /bin/sh ${SCRIPT}`);
  for (const member of members)
    await retry(
      `${member.node} to listen for the order to switch (see journalctl -u ${id} there)`,
      { seconds: 120 },
      () => onNode(kube, member, `ls ${LISTENING}`),
    );
}

export async function isRestored(kube: Kube, id: string): Promise<boolean> {
  const state = await readRecord(kube);
  return state?.id === id && state.copy === "restored";
}

/** Gives the order, and waits until the API serves the restored data. An order that seems to fail may have arrived. */
export function orderSwitch(kube: Kube, members: readonly Member[], id: string, timeout: Timeout): Promise<void> {
  const seconds = graceSeconds(members.length) + SWITCH_SECONDS + 60;
  // A lone member keeps its own time.
  return waitFor(
    "the restored cluster",
    members.length > 1 && timeout.seconds < seconds ? timeout : { seconds },
    async () => {
      const state = await readRecord(kube);
      if (state?.id === id && state.copy === "restored") return [];
      if (state?.id === id && state.order === "wait") await kube.patch(recordOf(), { data: { order: "switch" } });
      return ["the old data is being served"];
    },
  );
}

/**
 * Waits until no node can still change its data, and all have the same. Each member is asked for its own health, which
 * takes a quorum, and only one copy can have that. `--cluster` would skip a member that never joined the restored data.
 */
export const awaitSettled = (kube: Kube, members: readonly Member[], timeout: Timeout): Promise<void> =>
  waitFor("every etcd member to be healthy, with no switch of its data under way", timeout, async () => {
    await replaceLostHelpers(kube, members);
    for (const member of members)
      if ((await onNode(kube, member, LIST_UNITS)).includes(`${RECORD}-`)) return [`${member.node} is still switching`];
    for (const member of members)
      await liveEtcdctl(kube, member, "endpoint", "health").catch((error: unknown) => {
        throw new CoppiceError(`etcd on ${member.node}: ${messageOf(error)}`);
      });
    return [];
  });
