import { gzipSync } from "node:zlib";
import { COMMENT_LIMIT, planMarkdown } from "../../components/plan/markdown";
import { CHART, patchOf, planFor } from "../support/plans";
import { BACKUP, secretsNamed, SHIPPED } from "../support/stacks";
import { withKustomize } from "../support/suites";

const markdown = async (...args) => planMarkdown("prod", await planFor(...args));
const changedLines = (text) =>
  [...text.matchAll(/^```diff\n([^]*?)\n```$/gm)].flatMap(([, diff]) => diff.match(/^[-+].*/gm) ?? []);
const withFile = (content) => ({ cluster: { files: [{ path: "/etc/x", content }] } });
const BASE64 = /[A-Za-z\d+]{40}/;

describe.each(SHIPPED)("on %s", (name) => {
  test("a file is shown once, as text", async () => {
    expect(changedLines(await markdown(name, withFile("pages=20"), withFile("pages=40")))).toEqual([
      "- files./etc/x.content: pages=20",
      "+ files./etc/x.content: pages=40",
    ]);
  });

  test("a command is shown as it was written", async () => {
    const text = await markdown(name, {}, { cluster: { postCommands: ["echo {{ x }}"] } });
    expect([text.includes("echo {{ x }}"), text.includes("raw%}")]).toEqual([true, false]);
  });

  test.each(["two", "???"])(
    "the annotation %s is shown as text, and not as the labels that carry it",
    async (value) => {
      const annotated = (note) => ({ cluster: { nodeAnnotations: { "example.net/note": note } } });
      const lines = changedLines(await markdown(name, annotated("one"), annotated(value)));
      expect([...new Set(lines.map((line) => line.replace(/ .*(?=example)/, " ")))]).toEqual([
        "- example.net/note (annotation): one",
        `+ example.net/note (annotation): ${value}`,
      ]);
    },
  );
});

test.each([20, 3000])("of a file with %i lines, only the line that changed is shown", async (length) => {
  const content = Array.from({ length }, (_, n) => `clé ${n}\n`).join("");
  const text = await markdown("capd", withFile(content), withFile(content.replace("clé 7\n", "clé seven\r\n")));
  expect(changedLines(text)).toEqual(["-   clé 7", "+   clé seven\\r"]);
});

test("an annotation and a command that are too long for the CRDs are shown as short ones are", async () => {
  const text = (end) => `${"a line of text\n".repeat(800)}${end}\n`;
  const long = (end) => ({ cluster: { nodeAnnotations: { note: text(end).slice(-1500) }, postCommands: [text(end)] } });
  expect(changedLines(await markdown("capd", long("one"), long("two"))).map((line) => line.replace(/ +/, " "))).toEqual(
    ["- one", "+ two", "- one", "+ two"],
  );
});

test("a file from a secret shows the secret's name", async () => {
  const files = [{ path: "/etc/x", contentFrom: { secret: "a" } }];
  const text = await markdown("capd", {}, { cluster: { files }, secrets: secretsNamed("a") });
  expect(text).toContain("+ files./etc/x.content: <secret a>");
});

withKustomize("a file from a patch", () => {
  test.each([
    ["gzip+base64", gzipSync("packed text"), "packed text"],
    ["base64", Buffer.alloc(90, 0xff), "<90 bytes, SHA-256 "],
  ])("in %s is not shown so", async (encoding, bytes, expected) => {
    const files = [{ path: "/etc/x", encoding, content: bytes.toString("base64") }];
    const patches = [patchOf("KubeadmControlPlane", ["add", "/spec/kubeadmConfigSpec/files", files])];
    const text = await markdown("capd", {}, { cluster: { patches } });
    expect(text).toContain(expected);
    expect(text).not.toMatch(BASE64);
  });
});

describe("a change that 50 clusters share", () => {
  const workloadClusters = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`edge-${n}`, { protect: null }]));
  const defaults = { infrastructure: "capd", workers: { a: {} }, backup: BACKUP, units: { storage: CHART } };
  const from = { workloadClusters, workloadClusterDefaults: defaults, secrets: secretsNamed("a", "b") };
  const times = (text, part) => text.split(part).length - 1;

  test.each([
    [{ kubeletArgs: { "max-pods": 217 } }, "217"],
    [{ backup: { retention: 17 } }, "retention: 17"],
    [{ backup: { retention: 17 } }, "retention falls"],
    [{ units: { storage: { enabled: false } } }, "**uninstalls**"],
    [{ units: { storage: { enabled: false } } }, "kind: HelmRelease"],
  ])("such as %j shows %s once, and names each cluster", async (change, part) => {
    const text = await markdown("capd", from, { workloadClusterDefaults: change });
    expect(times(text, part)).toBe(1);
    for (const name of Object.keys(workloadClusters)) expect(text).toContain(`\`${name}\``);
    expect(text.length).toBeLessThan(5000);
  });

  test("leaves the cluster that differs by itself", async () => {
    const text = await markdown("capd", from, {
      workloadClusterDefaults: { kubeletArgs: { "max-pods": 217 } },
      workloadClusters: { "edge-7": { kubeletArgs: { "max-pods": 300 } } },
    });
    expect(text).toMatch(/^@@ edge-7: [^\n]* @@\n\+ .*max-pods: "300"$/m);
    expect(text).toMatch(/edge-6, edge-8[^\n]* @@\n\+ .*max-pods: "217"$/m);
  });

  test("such as their creation shows one of them", async () => {
    const text = await markdown("capd", {}, from);
    expect([times(text, "kind: Cluster\n"), times(text, "name: <cluster>-control-plane") > 0]).toEqual([1, true]);
  });
});

test.each([4000, COMMENT_LIMIT])("a long plan fits in %i characters, and says that it left some out", async (limit) => {
  const files = (n) => [{ path: "/etc/x", content: `line of cluster ${n}\n`.repeat(200) }];
  const workloadClusters = Object.fromEntries(
    Array.from({ length: 50 }, (_, n) => [`edge-${n}`, { infrastructure: "capd", files: files(n) }]),
  );
  const text = planMarkdown("prod", await planFor("capd", {}, { workloadClusters }), limit);
  expect(text.length).toBeLessThanOrEqual(limit);
  expect(text).toMatch(/`edge-49`.*: creates[^]*left out for length/);
});
