import fs from "node:fs";
import { stackFileNamed } from "../../components/platform/project";
import { sortKeys } from "../../lib/data";
import { PACKAGE_ROOT, scratchFolder } from "../../lib/files";
import { attempt, run } from "../../lib/process";
import { parseDocuments } from "../../lib/yaml";

const STACK = "api-spellings-lab";
const TOKEN = "ghp_exampleOnly";
const { file } = stackFileNamed(STACK, PACKAGE_ROOT);
const env = {
  PULUMI_BACKEND_URL: `file://${scratchFolder()}`,
  PULUMI_CONFIG_PASSPHRASE: "test",
  DOCKER_HOST: "unix:///nonexistent",
};
const options = { cwd: PACKAGE_ROOT, env };
let salt;

beforeAll(async () => {
  fs.rmSync(file, { force: true });
  await run("pulumi", ["stack", "init", STACK], options);
  salt = fs.readFileSync(file, "utf8");
});
afterAll(() => fs.rmSync(file, { force: true }));

/** Gives the same file to `coppice` and to the real Pulumi CLI. */
async function both(text, verb) {
  fs.writeFileSync(file, text + salt);
  return {
    cli: await attempt("node", ["bin/coppice.js", ...verb, STACK], options),
    pulumi: await attempt("pulumi", ["preview", "--json", "--stack", STACK], options),
  };
}

test("a file as people save and type it gives Pulumi the objects that render prints", async () => {
  const text = `\ufeff---
x-pool: &pool {replicas: "2", healthCheck: no}
config:
    # A comment.
    coppice:cluster:
        infrastructure: 'capd'\t
        version:
        rolloutAfter: 2026-01-31T13:00:00+01:00
        nodeLabels: {empty: , 7: 7, switch: on, flag: true, serial: "0012345", day: '2024-01-15', time: 1.2.3}
        nodeAnnotations: {example.net/list: [{size: 10737418240, ratio: 0.5, on: off}]}
        kubeletArgs: {fail-swap-on: False, max-pods: 200}
        files: [{path: /etc/empty, content: }, {path: /etc/text, content: "é\\u00a0“x”"}]
        workers:
            image: {<<: *pool, taints: [{key: a, value: , effect: NoSchedule}]}
            values:
        units:
            web:
                helm: {repository: "https://charts.example.net", chart: web, version: "1.10"}
                values: {mode: 0644, count: 1_000, text: "no", empty: "", limits: null, nested: {secret: x}}
    coppice:flux:
        sync: {url: "https://${TOKEN}@git.example.net/fleet", tag: 12345}
`.replaceAll("\n", "\r\n");
  const { cli, pulumi } = await both(text, ["render", "--own"]);
  expect([cli.code, pulumi.code]).toEqual([0, 0]);
  const kinds = /^(Kubeadm.*|MachineDeployment|MachineHealthCheck|HelmRelease|GitRepository)$/;
  const specs = (objects) =>
    sortKeys(
      Object.fromEntries(
        objects
          .filter(({ kind = "" }) => kinds.test(kind))
          .map(({ kind, metadata, spec }) => [`${kind} ${metadata.name}`, spec]),
      ),
    );
  const printed = specs(parseDocuments(cli.stdout, "render"));
  expect(specs(JSON.parse(pulumi.stdout).steps.map(({ newState }) => newState.inputs ?? {}))).toEqual(printed);
  expect(printed["HelmRelease web"].values).toEqual({
    mode: 420,
    count: 1000,
    text: "no",
    empty: "",
    limits: null,
    nested: { secret: "x" },
  });
  expect(Object.keys(printed)).toHaveLength(8);
  // Pulumi's JSON starts with the configuration as it is written.
  expect(JSON.stringify([cli, { ...JSON.parse(pulumi.stdout), config: undefined }])).not.toContain(TOKEN);
});

test("what Pulumi would rewrite or drop is refused by validate and by the preview, in the same words", async () => {
  const text = `config:
  coppice:cluster:
    infrastructure: capd
    nodeLabels: {serial: 0012345, version: 1.10}
    units:
      web:
        helm: {repository: "https://charts.example.net", chart: web, version: 1.0.0}
        values: {enabled: no}
  coppice:flux:
    sync: {url: "https://git.example.net/fleet", tag: 2024-01-15}
coppice:workloadClusters:
  edge: {infrastructure: capd}
`;
  const { cli, pulumi } = await both(text, ["validate"]);
  const lines = cli.stderr.trim().split("\n");
  expect([cli.code, pulumi.code === 0, lines.length]).toEqual([1, false, 5]);
  const { config, diagnostics } = JSON.parse(pulumi.stdout);
  for (const line of lines) expect(diagnostics.map(({ message }) => message).join()).toContain(line);
  // The reason for the refusals.
  expect(JSON.parse(config["coppice:flux"]).sync.tag).toBe("2024-01-15 00:00:00 +0000 UTC");
  expect(JSON.parse(config["coppice:cluster"])).toMatchObject({
    nodeLabels: { serial: 5349, version: 1.1 },
    units: { web: { values: { enabled: "no" } } },
  });
  expect(config["coppice:workloadClusters"]).toBeUndefined();
});
