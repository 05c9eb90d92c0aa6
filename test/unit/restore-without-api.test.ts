import { setTimeout as pause } from "node:timers/promises";
import { authorityId, overSsh, reachMembers } from "../../components/etcd-backup/shells";
import { agreeOnData } from "../../components/recovery/agreement";
import { addressesOf, awaitMissed } from "../../components/recovery/survivors";
import { deadAmong } from "../../components/recovery/without-api";
import { scratchFolder, writeAtomically } from "../../lib/files";
import { conditions, machine, node } from "../support/census";
import { useFakeClock } from "../support/fake-clock";
import { AWKWARD_TEXT, CA } from "../support/stacks";

jest.mock("node:timers/promises");
useFakeClock();

describe("a restore without the API", () => {
  const member = (name) => machine(name, { metadata: { labels: { "cluster.x-k8s.io/control-plane": "" } } });
  const machines = [member("a"), member("b"), member("c"), machine("worker")];

  test("takes only the control plane's other Machines for dead", () =>
    expect(deadAmong(machines, ["a", "b"], [{ node: "b" }])).toEqual([member("a"), member("c")]));

  test.each([
    ["Machine", "d", ["d"]],
    ["Node", "a", []],
  ])("refuses data that has no %s for a member", (_, name, nodes) =>
    expect(() => deadAmong(machines, nodes, [{ node: name }])).toThrow(`The data does not know ${name}`),
  );

  test("finds a bare-metal node at the address from its pool, and not only at that of its inspection", () => {
    const owned = (kind, owner, spec) => ({
      kind,
      metadata: { name: kind, uid: kind, ownerReferences: [{ uid: owner }] },
      spec,
    });
    const own = machine("a", {
      metadata: { uid: "a" },
      status: { addresses: [{ type: "InternalIP", address: "172.22.0.9" }] },
    });
    const objects = [
      ...[owned("Metal3Machine", "a"), owned("Metal3Data", "Metal3Machine"), owned("IPClaim", "Metal3Data")],
      ...[
        owned("IPAddress", "IPClaim", { address: "10.0.0.5" }),
        owned("IPAddress", "another", { address: "10.0.0.6" }),
      ],
    ];
    expect(addressesOf(own, objects)).toEqual(["172.22.0.9", "10.0.0.5"]);
  });

  test("refuses a node of another cluster before it runs anything else there", async () => {
    const scripts = [];
    const shell = { name: "ubuntu@10.0.0.9", run: async (script) => (scripts.push(script), "another CA") };
    await expect(reachMembers([shell], authorityId(CA))).rejects.toThrow(
      "ubuntu@10.0.0.9 is a node of another cluster",
    );
    expect(scripts).toEqual([expect.stringMatching(/^cat /)]);
  });

  test("gets a script and its input through ssh and sudo unchanged", async () => {
    // Stand-ins: sshd hands its last argument to the user's shell, and this user is not root.
    const folder = scratchFolder();
    const programs = { ssh: 'for last; do :; done; exec sh -c "$last"', sudo: 'shift; exec "$@"', id: "echo 1000" };
    for (const [name, script] of Object.entries(programs))
      writeAtomically(`${folder}/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
    const options = { env: { PATH: `${folder}:${process.env.PATH}` }, input: AWKWARD_TEXT };
    expect(await overSsh("node").run(`printf '%s' "it's"; cat`, options)).toBe(`it's${AWKWARD_TEXT}`);
    await expect(overSsh("node").run("false; echo reached", options)).rejects.toThrow("ssh");
  });
});

describe("a node that a restore without the API leaves out", () => {
  const down = () => Promise.reject(new Error("no answer"));
  const ready = async () => [node("a"), node("b")];
  const missed = async () => [node("a"), node("b", { status: conditions("Ready", "Unknown") })];
  const refusal = expect.stringContaining("Machine b still runs as a Ready Node");
  test.each([
    ["is dead if there is no API", down, down, { hasWaited: false }],
    ["is dead if it is Ready only until it is missed", ready, missed, { hasWaited: true }],
    ["runs if it stays Ready", ready, ready, refusal],
    ["runs if it was Ready when the API last answered", ready, down, refusal],
  ])("%s", async (_, before, after, expected) => {
    const started = Date.now();
    const kube = { list: () => (Date.now() - started < 80_000 ? before() : after()) };
    expect(await awaitMissed(kube, [machine("b")]).catch(({ message }) => message)).toEqual(expected);
  });
});

describe("the data that a restore without the API goes on with", () => {
  /** `dead` names the Machines that each pass finds dead, and `isReady` is asked of their Nodes. */
  async function agree({ dead = ["b", "b"], isReady = () => false, typingMs = 0 }) {
    const [asked, started] = [[], Date.now()];
    let passes = 0;
    const { pass } = await agreeOnData({
      prepare: async () => ({ dead: [machine(dead[passes++])], pass: passes }),
      witness: { list: async () => (isReady(passes, Date.now() - started) ? [node("b")] : []) },
      async confirm([{ metadata }]) {
        asked.push(metadata.name);
        await pause(typingMs);
      },
    });
    return { pass, asked };
  }

  test.each([
    ["is prepared once if nothing was waited for", {}, 1, ["b"]],
    ["is prepared again once a node has been missed", { isReady: (_, ms) => ms < 60_000 }, 2, ["b"]],
    ["is prepared again after a typed answer", { typingMs: 5000 }, 2, ["b"]],
    ["needs another answer if other Machines are then dead", { typingMs: 5000, dead: ["b", "c", "c"] }, 3, ["b", "c"]],
  ])("%s", async (_, world, pass, asked) => expect(await agree(world)).toEqual({ pass, asked }));

  test.each([
    ["after it was missed", { isReady: (pass, ms) => pass > 1 || ms < 60_000 }],
    ["while the user types", { isReady: (pass) => pass > 1, typingMs: 5000 }],
  ])("is given up if a node comes back %s", (_, world) =>
    expect(agree(world)).rejects.toThrow("Machine b still runs as a Ready Node"),
  );
});
