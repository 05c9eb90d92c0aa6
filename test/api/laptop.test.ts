// The real Pulumi and the real steps, on a machine whose Docker is a stand-in.
import fs from "node:fs";
import path from "node:path";
import { newKey, selfSigned } from "../../lib/certificates";
import { scratchFolder, writeTree } from "../../lib/files";
import { containersFor, stubDocker } from "../support/stub-docker";
import { COPPICE, tinyProject } from "../support/tiny-project";

const STACK_FILE = "stacks/Pulumi.dev.yaml";
const UNSALTED = { [STACK_FILE]: "config:\n  coppice:cluster: {infrastructure: capd}\n" };
const UNSET = { PULUMI_CONFIG_PASSPHRASE: undefined };
const hasGenerated = ({ root }) => fs.existsSync(path.join(root, ".coppice", "passphrase"));

test("a passphrase is generated only for a stack that has no salt, in its file or in its state", async () => {
  const project = await tinyProject();
  expect((await project.start(UNSET)).stderr).toContain("has been used with a passphrase");
  writeTree(project.root, UNSALTED);
  expect((await project.start(UNSET)).stderr).toContain("The stack dev has been used with a passphrase");
  const own = { ...UNSET, PULUMI_BACKEND_URL: `file://${scratchFolder()}` };
  expect((await project.start({ ...own, CI: "true" })).stderr).toContain("needs a passphrase");
  expect(hasGenerated(project)).toBe(false);
  expect([(await project.start(own)).code, hasGenerated(project)]).toEqual([0, true]);
});

test("what an earlier trial left in .coppice/ is named where it stands in for the team's own", async () => {
  const project = await tinyProject();
  writeTree(project.root, { ...UNSALTED, ".coppice/passphrase": "left over" });
  const shared = { ...UNSET, CI: "true", PULUMI_BACKEND_URL: `file://${scratchFolder()}` };
  const ONLY_COPY = /^warning: .*\.coppice\/passphrase.*only copy/m;
  expect(await project.start(shared)).toMatchObject({ code: 0, stderr: expect.stringMatching(ONLY_COPY) });
  expect((await project.start(shared)).stderr).not.toMatch(ONLY_COPY);
  expect((await project.start({ PULUMI_BACKEND_URL: `file://${scratchFolder()}` })).stderr).toContain("encryptionsalt");

  fs.appendFileSync(path.join(project.root, "Pulumi.yaml"), "backend: {url: 's3://team'}\n");
  fs.mkdirSync(path.join(project.root, ".coppice", "state"));
  const status = (env) => project.run(process.execPath, [COPPICE, "status", "dev"], { ...UNSET, ...env });
  expect((await status({ PULUMI_BACKEND_URL: undefined })).stderr).toMatch(
    /^warning: .*\.coppice\/state.*s3:\/\/team/m,
  );
  expect((await status(shared)).stderr).not.toContain("s3://team");
});

test("before the first start, a secret can be set, and what needs a state says where it looked", async () => {
  const project = await tinyProject();
  writeTree(project.root, { [STACK_FILE]: `${UNSALTED[STACK_FILE]}  coppice:typo: {secure: true} # secure: no\n` });
  const fresh = { ...UNSET, PULUMI_BACKEND_URL: undefined };
  const coppice = (line) => project.run(process.execPath, [COPPICE, ...line.split(" ")], fresh);
  const set = await coppice("pulumi config set --secret --path coppice:secrets.git hunter2 --stack dev");
  expect([set.code, hasGenerated(project)]).toEqual([0, true]);
  expect((await coppice("pulumi config get --path coppice:secrets.git --stack dev")).stdout).toBe("hunter2\n");

  writeTree(project.root, UNSALTED);
  fs.rmSync(path.join(project.root, ".coppice"), { recursive: true });
  for (const line of ["plan dev", "status dev", "kubectl dev get nodes"])
    expect(await coppice(line)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no state.*PULUMI_BACKEND_URL/),
    });
});

test.each(["secretsprovider: hashivault://key\n", "  coppice:secrets: {git: {secure: AAAB}}\n"])(
  "config set gives no local state to a clone whose stack has %j",
  async (line) => {
    const project = await tinyProject();
    const text = UNSALTED[STACK_FILE] + line;
    writeTree(project.root, { [STACK_FILE]: text });
    const args = [COPPICE, "pulumi", "config", "set", "a", "b", "--stack", "dev"];
    expect((await project.run(process.execPath, args, { PULUMI_BACKEND_URL: undefined })).code).not.toBe(0);
    expect(fs.readFileSync(path.join(project.root, STACK_FILE), "utf8")).toBe(text);
    expect(fs.existsSync(path.join(project.root, ".coppice"))).toBe(false);
  },
);

test("an empty passphrase is refused for a new stack, and a deployed one is told a command that changes it", async () => {
  const project = await tinyProject();
  writeTree(project.root, UNSALTED);
  const empty = { PULUMI_CONFIG_PASSPHRASE: "", PULUMI_BACKEND_URL: `file://${scratchFolder()}` };
  expect(await project.start(empty)).toMatchObject({ code: 1, stderr: expect.stringContaining("passphrase is empty") });
  await project.run("pulumi", ["stack", "init", "dev"], empty);
  await project.run("pulumi", ["up", "--yes", "--skip-preview"], empty);
  const { code, stderr } = await project.start(empty);
  expect(code).toBe(0);
  await project.run("sh", ["-c", /^warning: the passphrase.*`(.*)`/m.exec(stderr)[1]], empty, "new\n");
  expect((await project.start(empty)).stderr).toContain("the stack has another");
  expect((await project.start({ ...empty, PULUMI_CONFIG_PASSPHRASE: "new" })).code).toBe(0);
});

/** A state with a management cluster that does not answer, and a workload cluster's namespace in it. */
async function lostStack(fate, edgeCa = "the CA of edge") {
  const project = await tinyProject();
  const pair = await selfSigned([], ["127.0.0.1"], 1);
  const server = "https://127.0.0.1:1";
  const credentials = {
    cluster: "management",
    server,
    serverCa: pair.certificate,
    clientCa: pair,
    clientKey: newKey(),
  };
  const config = { cluster: { infrastructure: "capd" }, workloadClusters: { edge: { infrastructure: "capd" } } };
  const stdin = JSON.stringify({ format: 1, id: "tiny/dev", config, secrets: {}, credentials });
  const kubeconfig = JSON.stringify({
    clusters: [{ name: "m", cluster: { server } }],
    contexts: [{ name: "m", context: { cluster: "m" } }],
    "current-context": "m",
  });
  const platform = "urn:pulumi:dev::tiny::coppice:index:Platform";
  const provider = (name, inputs) => {
    const type = `pulumi:providers:${name}`;
    return { urn: `urn:pulumi:dev::tiny::${type}::p`, type, custom: true, id: "1", inputs, outputs: inputs };
  };
  const child = (type, name, inputs, outputs = inputs) => ({
    ...{ urn: `${platform}$${type}::${name}`, type, custom: true, id: name, inputs, outputs },
    parent: `${platform}::platform`,
    provider: `${provider(type.split(":")[0]).urn}::1`,
  });
  const workload = `${platform}$coppice:index:WorkloadCluster`;
  const edge = { ...credentials, cluster: "edge", serverCa: "the CA of edge" };
  const resources = [
    provider("command", { version: "1.2.1" }),
    provider("kubernetes", { version: "4.25.0", kubeconfig, deleteUnreachable: "false" }),
    { urn: `${platform}::platform`, type: "coppice:index:Platform", custom: false },
    child("command:local:Command", "provision", {}, { stdout: JSON.stringify({ credentials }) }),
    { urn: `${workload}::edge`, type: "coppice:index:WorkloadCluster", custom: false, parent: `${platform}::platform` },
    {
      ...child("command:local:Command", "edge/access", {}, { stdout: JSON.stringify(edge) }),
      urn: `${workload}$command:local:Command::edge/access`,
      parent: `${workload}::edge`,
    },
    child("command:local:Command", "teardown", { delete: "npm run -s coppice -- step teardown", stdin }),
    child("kubernetes:core/v1:Namespace", "edge", { apiVersion: "v1", kind: "Namespace", metadata: { name: "edge" } }),
  ];
  const deployment = { ...(await project.state()), resources };
  await project.run("pulumi", ["stack", "import"], {}, JSON.stringify({ version: 3, deployment }));
  const docker = stubDocker({
    containers: fate
      ? [...containersFor("management", pair.certificate, [fate]), ...containersFor("edge", edgeCa, [fate])]
      : [],
  });
  const PATH = `${docker.folder}:${process.env.PATH}`;
  const destroy = (env, ...flags) =>
    project.run(process.execPath, [COPPICE, "pulumi", "destroy", "--stack", "dev", ...flags], { PATH, ...env });
  return { project, docker, PATH, destroy };
}

test("after Docker has stopped a stack, start refuses, and destroy removes it with its workload clusters", async () => {
  const { project, docker, PATH, destroy } = await lostStack("stopped");
  expect(await project.start({ PATH })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("does not come back"),
  });
  const before = await project.state();
  await destroy({}, "--preview-only");
  await destroy({});
  expect((await project.state()).resources).toEqual(before.resources);
  expect(await destroy({}, "--yes")).toMatchObject({ code: 0 });
  expect([docker.containers(), (await project.state()).resources ?? []]).toEqual([[], []]);
});

test("a silent stack with workload clusters is emptied only with COPPICE_ABANDON, which removes no machine", async () => {
  const { project, docker, destroy } = await lostStack("running");
  expect((await destroy({}, "--yes")).code).not.toBe(0);
  expect((await project.state()).resources.map(({ id }) => id)).toContain("edge");
  expect(await destroy({ COPPICE_ABANDON: "management" }, "--yes")).toMatchObject({ code: 0 });
  expect([docker.containers().length, (await project.state()).resources ?? []]).toEqual([6, []]);
});

test("destroy leaves, and names, the containers of another stack's workload cluster of the same name", async () => {
  const { docker, destroy } = await lostStack("stopped", "another CA");
  const { code, stdout, stderr } = await destroy({}, "--yes");
  expect([code, docker.containers()]).toEqual([0, ["edge-control-plane-x", "edge-default-y", "edge-lb"]]);
  expect(stdout + stderr).toContain("edge-control-plane-x");
});

test("on an engine that has none of its containers, destroy leaves the state as it is", async () => {
  const { project, destroy } = await lostStack(undefined);
  const before = await project.state();
  expect(await destroy({}, "--yes")).toMatchObject({ code: 1, stderr: expect.stringContaining("COPPICE_ABANDON") });
  expect((await project.state()).resources).toEqual(before.resources);
});
