import { planBetween } from "../../components/plan/plan";
import { merge } from "../../lib/data";
import { componentOf, idOf } from "../../lib/objects";
import { rendered, secretsNamed, upstream } from "../support/stacks";
import { UPDATES } from "../support/updates";
import { ApiServer } from "./api-server";

const server = new ApiServer();
const stackFor = (stack, cluster, source) => rendered(stack, { cluster, secrets: secretsNamed("a", "b") }, source);

/** A paused cluster's controllers leave it alone, and its webhooks judge it as they do any other. */
const paused = (objects) =>
  objects
    .filter((item) => componentOf(item) === "cluster")
    .map((item) => (item.kind === "Cluster" ? merge(item, { spec: { paused: true } }) : item));

const changed = (before, after) => paused(planBetween(before, after).changes.flatMap((change) => change.after ?? []));
const verdictOn = (objects, options) =>
  server.kube.apply(objects, options).then(
    () => "accepted",
    ({ message }) => message,
  );

/** What the plan refuses although no webhook does: it breaks the cluster later on. */
const BEYOND_WEBHOOKS = /a downgrade is not possible|cluster\.network\.pods|cluster\.endpoint|machines hold/;

beforeAll(async () => {
  const all = await Promise.all(UPDATES.map(([, stack, cluster]) => stackFor(stack, cluster, upstream)));
  await server.start("updates");
  await server.install([...new Map(all.flat().map((item) => [idOf(item), item])).values()], true);
});
afterAll(() => server.stop());

describe.each(UPDATES)("on the cluster %s", (_, stack, cluster, updates) => {
  let base;

  /** The plan lets an update through if the webhooks do, and only then. */
  async function expectAgreement(before, after) {
    const { refusals } = planBetween(before, after);
    const verdict = await verdictOn(changed(before, after), { dryRun: true });
    if (refusals.length === 0) expect(verdict).toBe("accepted");
    else if (!refusals.some((refusal) => BEYOND_WEBHOOKS.test(refusal)))
      expect({ refusals, verdict }).toMatchObject({ verdict: expect.stringMatching(/denied the request|is invalid/) });
    return refusals.length === 0;
  }

  /** Some updates cannot be undone, so the objects that they touch are made anew. */
  async function replace(from, to) {
    const objects = changed(from, to);
    if ((await verdictOn(objects)) === "accepted") return;
    await server.kube.delete(objects);
    for (const item of await server.kube.live(objects))
      await server.kube.patch(item, { metadata: { finalizers: null } });
    await server.kube.apply(objects);
  }

  beforeAll(async () => {
    base = await stackFor(stack, cluster);
    await server.kube.apply(paused(base));
  });

  test.each(updates.map((update) => [JSON.stringify(update).slice(0, 200), update]))(
    "the plan and the webhooks agree on %s, and on undoing it",
    async (__, update) => {
      const updated = await stackFor(stack, merge(cluster, update));
      expect(planBetween(base, updated).changes).not.toEqual([]);
      if (!(await expectAgreement(base, updated))) return;
      await replace(base, updated);
      await expectAgreement(updated, base).finally(() => replace(updated, base));
    },
  );
});
