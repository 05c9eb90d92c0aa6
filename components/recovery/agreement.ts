// While a restore waits for a node to be missed, or for the user, the cluster goes on and a dead node may boot. So only
// data that was prepared after the last wait is used.
import { isDeepStrictEqual } from "node:util";
import type { Kube } from "../../lib/kube/types";
import { nameOf, type ObjectOf } from "../../lib/objects";
import { log } from "../../lib/progress";
import { awaitMissed, readyAmong, stillReady } from "./survivors";

type Machines = readonly ObjectOf<"Machine">[];

/** An answer that takes longer was typed. */
const AT_ONCE_MS = 1000;

export interface Steps<Data> {
  /** Changes nothing that runs. */
  readonly prepare: () => Promise<Data>;
  /** The cluster to ask about the dead Machines' Nodes, unless they are known to be gone. */
  readonly witness: Kube | undefined;
  /** It throws to call the restore off. */
  readonly confirm: (dead: Machines) => Promise<void>;
}

/** Returns fresh data, whose dead Machines the user has agreed to lose. */
export async function agreeOnData<Data extends { readonly dead: Machines }>({
  prepare,
  witness,
  confirm,
}: Steps<Data>): Promise<Data> {
  async function again(): Promise<Data> {
    log("The cluster may have changed meanwhile, so the data is prepared again.");
    const fresh = await prepare();
    const [ready] = witness ? await readyAmong(witness, fresh.dead).catch(() => []) : [];
    if (ready) throw stillReady(ready);
    return fresh;
  }
  const namesIn = ({ dead }: Data): string[] => dead.map(nameOf).sort();

  let data = await prepare();
  if (witness && (await awaitMissed(witness, data.dead)).hasWaited) data = await again();
  for (;;) {
    const [agreed, asked] = [namesIn(data), Date.now()];
    await confirm(data.dead);
    if (Date.now() - asked < AT_ONCE_MS) return data;
    data = await again();
    if (isDeepStrictEqual(namesIn(data), agreed)) return data;
  }
}
