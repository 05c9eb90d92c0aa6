import fc from "fast-check";
import { keysStep } from "../../cli/steps/keys";
import { rewriteSecrets } from "../../components/cluster/security/rewrite";
import { refuseChangedKeys } from "../../components/management-cluster/keys";
import { wantedKeysIn } from "../../components/plan/encryption";
import { recoveryKeysOf } from "../../components/platform/keys";
import { isRepeated, unfinishedOf } from "../../components/platform/unfinished";
import { connect } from "../../lib/credentials";
import { fromBase64 } from "../../lib/data";
import { componentOf, namespace } from "../../lib/objects";
import { parseYaml } from "../../lib/yaml";
import { FakeKube, resource } from "../support/fake-kube";
import { failed, update } from "../support/fleet";
import { machine } from "../support/live";
import { secretsNamed, stackOf } from "../support/stacks";

jest.mock("../../lib/credentials");
jest.mock("../../components/cluster/security/rewrite");
jest.mock("../../components/cluster/credentials", () => ({
  ...jest.requireActual("../../components/cluster/credentials"),
  readAccess: async () => ({}),
}));

beforeEach(() => jest.spyOn(console, "error").mockImplementation(() => {}));

const SECRETS = { one: "1".repeat(32), two: "2".repeat(32), three: "3".repeat(32) };
const PLANE = "management-control-plane";
const keyed = (key, old = [], rest = {}) => ({
  cluster: {
    controlPlane: { replicas: 3 },
    encryptSecrets: key && { key: { secret: key }, oldKeys: old.map((secret) => ({ secret })), ...rest },
  },
  secrets: secretsNamed(...Object.keys(SECRETS)),
});
const run = (baseline, changes, options) => update(baseline, changes, { secrets: SECRETS, ...options });

/** The providers in the file that the API server reads, each as its key or as `plain`. */
function providersIn({ applied }) {
  const texts = Object.values(applied.find(({ metadata }) => metadata.name === `${PLANE}-files`)?.stringData ?? {});
  const file = texts
    .map((text) => parseYaml(fromBase64(text), ""))
    .find(({ kind }) => kind === "EncryptionConfiguration");
  return file?.resources[0].providers.map(({ secretbox }) => JSON.stringify(secretbox?.keys) ?? "plain") ?? ["plain"];
}

test("a new cluster encrypts from its first machine, with a key of 32 bytes that only Secrets hold", async () => {
  const first = await run(undefined, keyed("one"));
  const [{ secret }] = JSON.parse(providersIn(first)[0]);
  expect([Buffer.from(secret, "base64").length, providersIn(first)[1], first.plan.pending]).toEqual([32, "plain", []]);
  expect(JSON.stringify(first.applied.filter(({ kind }) => kind !== "Secret"))).not.toContain(secret);
});

test("the key and its id, by which stored Secrets are read, stay as they are, with or without a final newline", async () => {
  for (const one of [SECRETS.one, `${SECRETS.one}\r\n`])
    expect(providersIn(await run(undefined, keyed("one"), { secrets: { one } }))[0]).toBe(
      '[{"name":"coppice-1c4b35aa8487","secret":"ioNmXzeYcn8U+SrQ5smf2rCO5zHWzWRMExIj/S9P7So="}]',
    );
});

test.each([
  ["turning it on", keyed(), keyed("one")],
  ["a rotation", keyed("one"), keyed("two", ["one"])],
])("%s takes one rollout to read with the key, and another to write with it", async (_, from, to) => {
  const first = await run(undefined, from);
  const second = await run(first, to);
  const third = await run(second, to);
  expect(second.plan).toMatchObject({ refusals: [], replacements: [{ machines: 3 }], pending: [{ until: "update" }] });
  expect(third.plan).toMatchObject({
    refusals: [],
    replacements: [{ reasons: ["encryptSecrets changed"] }],
    pending: [],
  });
  expect(providersIn(second)[0]).toBe(providersIn(first)[0]);
  expect(providersIn(third)).toEqual(providersIn(await run(undefined, to)));
  expect((await run(third, to)).plan.changes).toEqual([]);
});

test("no order of edits and half-done rollouts lets one API server write what another cannot read", async () => {
  const names = Object.keys(SECRETS);
  const edit = fc.record({
    key: fc.constantFrom(undefined, ...names),
    old: fc.subarray(names),
    enabled: fc.boolean(),
    replaced: fc.integer({ min: 0, max: 4 }),
    repeats: fc.integer({ min: 1, max: 2 }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(edit, { minLength: 4, maxLength: 7 }), async (edits) => {
      let state = await run(undefined, keyed());
      let nodes = [state, state, state];
      for (const { key, old, enabled, replaced, repeats } of edits)
        for (let round = 0; round < repeats; round++) {
          const changes = keyed(
            key,
            old.filter((name) => name !== key),
            { enabled },
          );
          const next = await run(state, changes);
          if (next.plan.refusals.length > 0) break;
          for (const writer of [next, ...nodes])
            for (const reader of [next, ...nodes]) expect(providersIn(reader)).toContain(providersIn(writer)[0]);
          nodes = [...nodes.slice(replaced), next, next, next].slice(0, 3);
          const machines = nodes.map((node, index) =>
            machine(node.objects, PLANE, index + 1, { upToDate: node === next }),
          );
          const after = await run(state, changes, { machines: { [PLANE]: machines } });
          state = replaced > 3 ? after : failed(state, after);
        }
    }),
    { numRuns: 25 },
  );
}, 120_000);

test.each([
  ["removing it", keyed(), {}, /cannot be removed while .* Set enabled: false/],
  ["a new key without the old", keyed("two"), {}, /Keep it in oldKeys/],
  ["a new value under the same name", keyed("one"), { one: SECRETS.two }, /the secret one no longer has the value/],
  ["a short key", keyed("two", ["one"]), { two: "hunter2" }, /32 or more random characters/],
])("%s is refused, whether or not the cluster can be seen", async (_, changes, values, error) => {
  const first = await run(undefined, keyed("one"));
  for (const baseline of [first, { ...first, live: undefined }])
    expect((await run(baseline, changes, { secrets: { ...SECRETS, ...values } })).plan.refusals).toEqual([
      expect.stringMatching(error),
    ]);
});

test("it can be removed after an update with enabled: false, with a warning about the snapshots", async () => {
  const off = await run(await run(undefined, keyed("one")), keyed("one", [], { enabled: false }));
  expect([providersIn(off)[0], providersIn(off).length]).toEqual(["plain", 2]);
  expect((await run(off, keyed())).plan).toMatchObject({
    refusals: [],
    warnings: [expect.stringContaining("the key one is dropped")],
  });
});

test("a dropped key's name cannot get a new value while machines still have the old one", async () => {
  const first = await run(undefined, keyed("two", ["one"]));
  const machines = { [PLANE]: [1, 2, 3].map((index) => machine(first.objects, PLANE, index, { upToDate: false })) };
  const state = failed(first, await run(first, keyed("two"), { machines }));
  const refusals = async (one) =>
    (await run(state, keyed("one", ["two"]), { secrets: { ...SECRETS, one } })).plan.refusals;
  expect([await refusals(SECRETS.one), await refusals(SECRETS.three)]).toEqual([
    [],
    [expect.stringContaining("no longer has the value")],
  ]);
});

test("a hold keeps the keys that the machines have, in the middle of a rotation", async () => {
  const staged = await run(await run(undefined, keyed("one")), keyed("two", ["one"]));
  const changes = keyed("two", ["one"]);
  const held = await run(staged, { ...changes, cluster: { ...changes.cluster, hold: true } });
  expect([providersIn(held), held.plan.replacements]).toEqual([providersIn(staged), []]);
});

test("Secrets under a key that Coppice does not have are never left unreadable", async () => {
  const own = { cluster: { apiServerArgs: { "encryption-provider-config": "/etc/kubernetes/pki/mine.yaml" } } };
  const rke2 = { name: "capd-rke2" };
  const refusals = async (from, to, options) =>
    (await run(await run(undefined, from, options), to, options)).plan.refusals;
  expect(await refusals(own, keyed("one"))).toEqual([expect.stringContaining("only on a new cluster")]);
  expect(await refusals(keyed(), keyed("one"), rke2)).toEqual([expect.stringContaining("only on a new cluster")]);
  expect(await refusals(keyed("one", [], { enabled: false }), keyed(), rke2)).toEqual([
    expect.stringContaining("cannot be removed"),
  ]);
  expect([await refusals(keyed("one"), keyed("two", ["one"]), rke2), await refusals({}, own)]).toEqual([[], []]);
});

test("the step that rewrites before a key is dropped runs even if Pulumi's state never had that key", async () => {
  const [deployed, recovered] = [await run(undefined, keyed("two")), await run(undefined, keyed("two", ["one"]))];
  async function isDue({ live }) {
    const { plan, objects } = await run({ ...deployed, live }, keyed("two"));
    return isRepeated(unfinishedOf({ live, isFinished: true }, plan, objects), "keys");
  }
  expect([await isDue(recovered), await isDue(deployed)]).toEqual([true, false]);
});

test("the recovery output has every key", () => {
  expect(recoveryKeysOf(stackOf("capd", keyed("two", ["one"])).management, SECRETS)).toEqual({
    "management-encryption": { one: btoa(SECRETS.one), two: btoa(SECRETS.two) },
  });
});

describe("with no finished update to go by", () => {
  async function running(changes) {
    const kube = new FakeKube("management");
    kube.store.create(namespace("management"));
    for (const item of (await run(undefined, changes)).live.filter(({ kind }) => kind !== "Namespace")) {
      if (item.kind !== "Secret") kube.define(resource(item.apiVersion, item.kind));
      kube.store.create(item);
    }
    connect.mockResolvedValue(kube);
    return kube;
  }
  const objectsOf = async (changes) =>
    (await run(undefined, changes)).applied.filter((item) => componentOf(item) === "cluster");
  async function step(from, to) {
    rewriteSecrets.mockClear();
    await running(from);
    await keysStep({
      clusters: [{ name: "management", ...wantedKeysIn(await objectsOf(to)) }],
      timeout: { seconds: 0 },
    });
    return rewriteSecrets.mock.calls.length;
  }

  test("the step before the control plane refuses what a plan would have staged or refused", async () => {
    await expect(step(keyed(), keyed("one"))).rejects.toThrow("not every API server can read");
    await expect(step(keyed("one"), keyed())).rejects.toThrow("cannot be removed");
  });

  test("it rewrites the Secrets before a key is dropped, and only then", async () => {
    expect([await step(keyed("two", ["one"]), keyed("two")), await step(keyed("two"), keyed("two"))]).toEqual([1, 0]);
  });

  test("the keys cannot change before the pivot", async () => {
    const kube = await running(keyed("one"));
    await refuseChangedKeys(kube, "management", await objectsOf(keyed("one")));
    await expect(refuseChangedKeys(kube, "management", await objectsOf(keyed()))).rejects.toThrow(
      "cannot change while",
    );
  });
});
