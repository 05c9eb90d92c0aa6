import fs from "node:fs";
import { stackFileNamed } from "../../components/platform/project";
import { PACKAGE_ROOT, scratchFolder } from "../../lib/files";
import { attempt, run } from "../../lib/process";
import { SHIPPED } from "../support/stacks";

const SECRET = "hunter2-never-shown";
const env = {
  PULUMI_BACKEND_URL: `file://${scratchFolder()}`,
  PULUMI_CONFIG_PASSPHRASE: "test",
  DOCKER_HOST: "unix:///nonexistent",
  ...Object.fromEntries(
    ["OS_CLOUDS_YAML", "S3_ACCESS_KEY", "S3_SECRET_KEY", "BMC_CREDENTIALS"].map((name) => [name, `admin:${SECRET}`]),
  ),
};
const options = { cwd: PACKAGE_ROOT, env };

/** Runs a test on a copy of a stack, since Pulumi writes to a stack's file. */
async function withStack(name, text, test) {
  const stack = `api-${name}-lab`;
  const { file } = stackFileNamed(stack, PACKAGE_ROOT);
  fs.writeFileSync(file, text);
  await run("pulumi", ["stack", "init", stack], options);
  const inStack = (...args) => attempt("pulumi", [...args, "--stack", stack], options);
  await test(inStack, stack).finally(() => fs.rmSync(file));
}

const shippedText = (name) =>
  fs.readFileSync(stackFileNamed(name, PACKAGE_ROOT).file, "utf8").replace(/^encryptionsalt.*\n/m, "");

test.each(SHIPPED)("pulumi preview succeeds on %s, and shows no secret", (name) =>
  withStack(name, shippedText(name), async (pulumi) => {
    const { code, stdout, stderr } = await pulumi("preview", "--diff");
    expect([code, stderr.replace(/^warning: .*\n/gm, "")]).toEqual([0, ""]);
    expect(stdout).toContain("kubernetes:cluster.x-k8s.io/v1beta2:Cluster");
    for (const form of [SECRET, btoa(SECRET), btoa(`admin:${SECRET}`)]) expect(stdout).not.toContain(form);
  }),
);

test("a bad setting fails a preview within seconds, with its message alone", () =>
  withStack("bad", "config:\n  coppice:cluster: {infrastructure: capx}\n", async (pulumi) => {
    const started = Date.now();
    const { code, stdout, stderr } = await pulumi("preview");
    expect(Date.now() - started).toBeLessThan(20_000);
    expect([code === 0, (stdout + stderr).includes("    at ")]).toEqual([false, false]);
    expect(stdout + stderr).toContain("cluster.infrastructure: must be one of capd, capo, capm3");
  }));

test("Pulumi and the CLI read the same settings from a file as people write it, with an encrypted secret", () => {
  const text = `\ufeff# A comment.
config:
  coppice:cluster:
    infrastructure: capd
    rolloutAfter: 2026-01-31T12:00:00Z
    nodeLabels: {empty: , number: 7, switch: on, flag: true}
    files: [{path: /etc/x, contentFrom: {secret: token}}]
    workers:
      a: &pool {replicas: "2", healthCheck: "false", kubeletArgs: {max-pods: 200, big: 10485760}}
      b: {<<: *pool, maxSurge: 0}
      c:
  coppice:flux:
    directory: test/fixtures/flux-system
`.replaceAll("\n", "\r\n");
  return withStack("written", text, async (pulumi, stack) => {
    expect((await pulumi("config", "set", "--secret", "--path", "secrets.token", SECRET)).stderr).toBe("");
    const { stdout } = await pulumi("preview", "--json");
    const previewed = JSON.parse(stdout).steps.map(({ newState }) => newState.inputs ?? {});
    const printed = await run("node", ["bin/coppice.js", "render", stack, "--own"], options);
    const templates = previewed.filter(({ kind }) => kind?.endsWith("Template")).map(({ metadata }) => metadata.name);
    expect(templates).toHaveLength(7);
    for (const name of templates) expect(printed).toContain(name);
    expect(
      previewed.find(({ kind, metadata }) => kind === "Deployment" && metadata.name === "source-controller").spec
        .template.metadata.labels.custom,
    ).toBe("label");
    expect(stdout + printed).not.toContain(SECRET);
  });
});
