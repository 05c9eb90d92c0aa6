import { planMarkdown } from "../../components/plan/markdown";
import { planBetween } from "../../components/plan/plan";
import { merge } from "../../lib/data";
import { CA, rendered } from "../support/stacks";

const planFor = async (name, changes, { from = {}, rotated } = {}) =>
  planBetween(await rendered(name, from), await rendered(name, merge(from, changes)), rotated);
const brief = (list) =>
  list.map(({ cluster, pool, machines, reasons }) => `${cluster}/${pool} ${machines}: ${reasons.join(", ")}`);
const plane = (reason) => `management/control-plane 3: ${reason} changed`;
const pool = (reason) => `management/default 2: ${reason} changed`;
const both = (reason) => [plane(reason), pool(reason)];

describe.each(["capo-kubeadm", "capo-rke2"])("on %s", (name) => {
  test.each([
    ["a kubelet argument", { cluster: { kubeletArgs: { "max-pods": 200 } } }, both("kubeletArgs.max-pods")],
    [
      "a pool's label",
      { cluster: { workers: { default: { nodeLabels: { a: "b" } } } } },
      [pool("nodeLabels or nodeAnnotations")],
    ],
    ["an API server argument", { cluster: { apiServerArgs: { v: 2 } } }, [plane("apiServerArgs.v")]],
    ["a flavor", { cluster: { controlPlane: { capo: { flavor: "big" } } } }, [plane("flavor")]],
    ["a file", { cluster: { files: [{ path: "/etc/x", content: "y" }] } }, both("the file /etc/x")],
    [
      "a failure domain",
      { cluster: { workers: { default: { capo: { failureDomain: "b" } } } } },
      [pool("failureDomain")],
    ],
    ["a mirror", { mirror: { registries: { "*": { url: "https://m.example.net" } } } }, both("mirror.registries")],
    ["more replicas", { cluster: { controlPlane: { replicas: 5 }, workers: { default: { replicas: 9 } } } }, []],
    ["a new pool", { cluster: { workers: { gpu: {} } } }, []],
    ["a drain timeout and maxSurge", { cluster: { drainTimeout: "1m", controlPlane: { maxSurge: 0 } } }, []],
    ["a label that goes through the Machine", { cluster: { nodeLabels: { "node-role.kubernetes.io/x": "" } } }, []],
    ["a Flux setting", { flux: { controllers: { helm: { concurrent: 3 } } } }, []],
  ])("%s replaces what it must, and says why", async (_, changes, expected) => {
    const plan = await planFor(name, changes);
    expect([brief(plan.replacements), plan.deletions, plan.refusals]).toEqual([expected, [], []]);
    expect(plan.changes).not.toEqual([]);
  });

  test.each([
    ["proxies", { proxies: { httpProxy: "http://proxy:3128" } }],
    ["extraCaCerts", { extraCaCerts: CA }],
    ["rolloutAfter", { cluster: { rolloutAfter: "2026-01-01T00:00:00Z" } }],
  ])("%s replaces every machine", async (setting, changes) => {
    expect(brief((await planFor(name, changes)).replacements)).toEqual([
      expect.stringContaining(`${setting} changed`),
      expect.stringContaining(`${setting} changed`),
    ]);
  });
});

describe("under ck8s", () => {
  const host = (index) => ({
    bootMac: `52:54:00:00:00:0${index}`,
    bmc: { address: `redfish-virtualmedia://192.0.2.1${index}/redfish/v1/Systems/1` },
    labels: { role: "worker" },
  });
  const from = {
    cluster: {
      workers: { default: { replicas: 2, capm3: { hostSelector: { role: "worker" } } } },
      capm3: { hosts: { "server-4": host(4), "server-5": host(5) } },
    },
  };
  const upgrade = "version changed from v1.34.3 to v1.34.4";

  test.each([
    ["a kubelet argument", { kubeletArgs: { "max-pods": 200 } }, both("kubeletArgs.max-pods")],
    ["an API server argument", { apiServerArgs: { v: 2 } }, [plane("apiServerArgs.v")]],
    ["a pool's label", { workers: { default: { nodeLabels: { a: "b" } } } }, [pool("nodeLabels or nodeAnnotations")]],
    ["a file", { files: [{ path: "/etc/x", content: "y" }] }, both("the file /etc/x")],
    ["a snap channel", { ck8s: { channel: "1.34-classic/candidate" } }, both("channel")],
    [
      "a version",
      { version: "v1.34.4" },
      [`management/control-plane 3: ${upgrade}`, `management/default 2: ${upgrade}`],
    ],
    ["a drain timeout", { drainTimeout: "1m" }, []],
    ["a spare host", { capm3: { hosts: { "server-6": host(6) } } }, []],
    ["a label that goes through the Machine", { nodeLabels: { "node-role.kubernetes.io/x": "" } }, []],
  ])("%s replaces what it must, and says why", async (_, cluster, expected) => {
    const plan = await planFor("capm3-ck8s", { cluster }, { from });
    expect([brief(plan.replacements), plan.deletions, plan.refusals]).toEqual([expected, [], []]);
    expect(plan.changes).not.toEqual([]);
  });
});

test("the backup schedule replaces RKE2's control plane, and nothing under kubeadm", async () => {
  const changes = { cluster: { backup: { schedule: "@daily" } } };
  expect([
    brief((await planFor("capo-rke2", changes)).replacements),
    (await planFor("capo-kubeadm", changes)).replacements,
  ]).toEqual([[plane("backup")], []]);
});

test("a rollout that a new release of Coppice would cause is caught", async () => {
  const now = await rendered("capd");
  const renamed = JSON.parse(JSON.stringify(now).replace(/(management-default)-[0-9a-f]{10}/g, "$1-0123456789"));
  expect(brief(planBetween(renamed, now).replacements)).toEqual([
    expect.stringMatching(/^management\/default 1: the name of the machine template changed/),
  ]);
});

test("a renamed pool or cluster, and fewer replicas, are deletions", async () => {
  expect(brief((await planFor("capo-rke2", { cluster: { workers: { default: null, other: {} } } })).deletions)).toEqual(
    ["management/default 2: the pool is removed or renamed"],
  );
  expect(brief((await planFor("capo-rke2", { cluster: { controlPlane: { replicas: 1 } } })).deletions)).toEqual([
    "management/control-plane 2: replicas is lowered",
  ]);
  const edge = { infrastructure: "capd", workers: { a: { replicas: 4 } } };
  expect(
    brief(
      (
        await planFor(
          "capd",
          { workloadClusters: { edge: null, other: edge } },
          { from: { workloadClusters: { edge } } },
        )
      ).deletions,
    ),
  ).toEqual(["edge/control-plane 1: the cluster is removed or renamed", "edge/a 4: the cluster is removed or renamed"]);
});

test("it warns of a rotated secret that nodes will not see, and of a version without a new image", async () => {
  expect((await planFor("capo-rke2", {}, { rotated: ["s3-secret-key", "openstack"] })).warnings).toEqual([
    expect.stringMatching(/control-plane: .*backup-keys will not reach.*rolloutAfter/),
  ]);
  expect((await planFor("capo-kubeadm", {}, { rotated: ["s3-secret-key"] })).warnings).toEqual([]);
  expect((await planFor("capo-kubeadm", { cluster: { version: "v1.34.4" } })).warnings).toHaveLength(2);
  expect(
    (await planFor("capo-kubeadm", { cluster: { version: "v1.34.4", capo: { image: { name: "new" } } } })).warnings,
  ).toEqual([]);
});

test.each([
  ["capd", { version: "v1.35.0" }, { version: "v1.33.4" }, "cannot skip a minor version; go to 1.34 first"],
  ["capd", { version: "v1.34.2" }, {}, "a downgrade is not possible"],
  ["capd-rke2", { version: "v1.34.3+rke2r1" }, {}, "a downgrade is not possible"],
  ["capd", { name: "other" }, {}, "cluster.name: cannot change"],
  ["capd", { distribution: "rke2" }, {}, "cluster.distribution: cannot change"],
  ["capd", { network: { pods: ["10.9.0.0/16"] } }, {}, "cluster.network.pods: cannot change"],
  ["capo-rke2", { endpoint: { address: "192.168.10.6" } }, {}, "cluster.endpoint: cannot change"],
])("%s refuses %j", async (name, cluster, from, reason) => {
  expect((await planFor(name, { cluster }, { from: { cluster: from } })).refusals[0]).toContain(reason);
});

test("it warns that replacing a control plane of one takes the API away", async () => {
  const from = { cluster: { controlPlane: { replicas: 1 } } };
  const warningsFor = async (cluster) => (await planFor("capo-kubeadm", { cluster }, { from })).warnings;
  expect(await warningsFor({ apiServerArgs: { v: 2 } })).toEqual([expect.stringContaining("the API is away")]);
  expect(await warningsFor({ drainTimeout: "1m" })).toEqual([]);
});

test("another infrastructure is refused", async () => {
  const { refusals } = planBetween(await rendered("capd"), await rendered("capo-kubeadm"));
  expect(refusals).toEqual([expect.stringContaining("cluster.infrastructure: cannot change")]);
});

describe("the Markdown", () => {
  test("leads with the consequences", async () => {
    const lines = planMarkdown(
      "prod",
      await planFor("capo-kubeadm", { cluster: { controlPlane: { kubeletArgs: { "max-pods": 200 } } } }),
    ).split("\n");
    expect(lines.slice(2, 5)).toEqual([
      "**This change replaces 3 machines.**",
      "",
      "- `management`: replaces 3 control plane machines, one at a time, because `kubeletArgs.max-pods` changed; their own volumes (root) are deleted with them",
    ]);
  });

  test("keeps users' text inside a fence that it cannot close", async () => {
    const text = planMarkdown(
      "prod",
      await planFor("capd", { cluster: { preCommands: ["````\n</details> @all\n/merge"] } }),
    );
    expect(text.replace(/^`````diff\n[^]*?\n`````$/gm, "")).not.toMatch(/@all|\/merge/);
    expect(text).toContain("@all");
  });
});
