import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { upstreamFolder } from "../../lab/paths";
import { sha256 } from "../../lib/data";
import { PACKAGE_ROOT, privateFile, scratchFolder } from "../../lib/files";
import { attempt } from "../../lib/process";
import { parseDocuments } from "../../lib/yaml";
import { generatedFiles } from "../../scripts/generated";
import { fixture } from "../support/stacks";
import { withUpstream } from "../support/suites";

const coppice = (args, env = {}) =>
  attempt(process.execPath, [path.join(PACKAGE_ROOT, "bin/coppice.js"), ...args], {
    env: { COPPICE_UPSTREAM: upstreamFolder(), ...env },
  });
const stackFile = (text) => privateFile("Pulumi.test.yaml", text);
const withCluster = (settings) => stackFile(`config:\n  coppice:cluster: {infrastructure: capd, ${settings}}\n`);

test("validate takes a name or a path, and exits with 1 and every problem on stderr", async () => {
  expect(await coppice(["validate", "capd"])).toEqual({ code: 0, stdout: "The stack capd is valid.\n", stderr: "" });
  expect((await coppice(["validate", fixture("Pulumi.everything.yaml")])).code).toBe(0);
  expect(await coppice(["validate", withCluster("name: A, version: 1.30")])).toEqual({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/^cluster\.version: .*\ncluster\.name: .*\n$/),
  });
});

test.each([
  ["a stack that does not exist", () => "nowhere", "The stacks here are: capd"],
  ["broken YAML", () => stackFile("config:\n  a: [\n"), "is not valid YAML: line 3"],
  ["a key given twice", () => stackFile("config:\n  a: 1\n  a: 2\n"), "line 3: duplicated mapping key"],
  ["an empty file", () => stackFile(""), "must have a map under config"],
  ["UTF-16", () => stackFile(Buffer.from("\ufeffconfig: {}", "utf16le")), "save it as UTF-8"],
  ["a file that is too large", () => stackFile("#".repeat(2 ** 20 + 1)), "the limit is 1048576"],
  [
    "nesting that is too deep",
    () => stackFile(`config: ${"[".repeat(100)}${"]".repeat(100)}`),
    "nested more than 64 levels",
  ],
  [
    "aliases that multiply",
    () =>
      stackFile(
        Array.from({ length: 12 }, (_, n) => `a${n}: &a${n} [${n ? `*a${n - 1},`.repeat(9) : "x"}]`).join("\n"),
      ),
    "its aliases expand to more than",
  ],
])("%s gets a message and no stack trace", async (_, stack, message) => {
  const { code, stderr } = await coppice(["validate", stack()]);
  expect([code, stderr.includes("    at ")]).toEqual([1, false]);
  expect(stderr).toContain(message);
});

test("render --own needs no upstream file and no secret, and plan compares with it", async () => {
  const none = { COPPICE_UPSTREAM: scratchFolder() };
  expect((await coppice(["render", "capo-rke2", "--own"], none)).stdout).toContain("clouds.yaml: <secret openstack>");
  expect((await coppice(["render", "capd"], none)).stderr).toMatch(/Cannot get .*\.yaml: there is no such file/);

  const before = privateFile("before.yaml", (await coppice(["render", "capd", "--own"], none)).stdout);
  const plan = (stack, ...flags) => coppice(["plan", stack, "--against", before, ...flags], none);
  expect(await plan("capd", "--fail-on", "replace,delete")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Nothing changes."),
  });
  const { code, stdout } = await plan(withCluster(""), "--format", "json", "--fail-on", "delete");
  expect([code, JSON.parse(stdout)]).toMatchObject([
    2,
    {
      replacements: [],
      deletions: [{ cluster: "management", pool: "default", machines: 1, reasons: [expect.any(String)] }],
    },
  ]);
  expect((await plan(withCluster(""), "--fail-on", "replace")).code).toBe(0);
  expect((await plan(withCluster("name: other"))).code).toBe(1);
  const gated = await plan(
    withCluster("workers: {default: {}}, network: {cni: none}"),
    "--format=json",
    "--fail-on=uninstall",
  );
  expect([gated.code, JSON.parse(gated.stdout)]).toMatchObject([
    2,
    { uninstalls: [{ cluster: "management", kind: "cni" }], warnings: [expect.stringContaining("were checked")] },
  ]);
  const held = (await coppice(["render", withCluster("workers: {default: {}}, hold: true"), "--own"], none)).stdout;
  expect(
    await coppice(["plan", "capd", "--against", privateFile("held.yaml", held), "--fail-on=delete"], none),
  ).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("\n**A hold is released"),
  });
  expect((await coppice(["plan", "capd", "--against", privateFile("empty", "")])).stderr).toContain("holds no Cluster");
}, 180_000);

test("Pulumi's folder is looked for in the account's home, whatever HOME says", async () => {
  const script = 'console.log(require("./dist/cli/pulumi").pulumiHome())';
  const env = { HOME: scratchFolder(), PULUMI_HOME: "" };
  const { stdout } = await attempt(process.execPath, ["-e", script], { cwd: PACKAGE_ROOT, env });
  expect(stdout.trim()).toBe(path.join(os.userInfo().homedir, ".pulumi"));
});

test("doctor names each thing that is missing", async () => {
  const stack = stackFile(
    `config:\n  coppice:cluster: {infrastructure: capd}\n  coppice:mirror: {files: ${scratchFolder()}}\n`,
  );
  const { code, stdout } = await coppice(["doctor", stack], { PATH: scratchFolder(), COPPICE_CACHE: scratchFolder() });
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /FAIL {2}docker: No Docker engine answers \(docker is not on PATH\)[^]*FAIL {2}kind: No suitable kind[^]*FAIL {2}upstream/,
  );
});

test("init writes a repository, and never over an existing one", async () => {
  const folder = scratchFolder();
  const init = () =>
    coppice(["init", folder, "--from", "capo-rke2", "--source", "git+https://example.net/coppice.git"]);
  expect((await init()).code).toBe(0);
  expect(fs.readdirSync(folder).sort()).toEqual([
    ".github",
    ".gitignore",
    ".gitlab-ci.yml",
    ".npmrc",
    "Pulumi.yaml",
    "README.md",
    "ci",
    "index.js",
    "package.json",
    "stacks",
  ]);
  expect((await coppice(["validate", path.join(folder, "stacks/Pulumi.capo-rke2.yaml")])).code).toBe(0);
  expect((await init()).stderr).toContain("nothing was written");
});

test("the settings reference and the JSON Schema are up to date (npm run docs)", () => {
  for (const [file, content] of Object.entries(generatedFiles()))
    expect(fs.readFileSync(path.join(PACKAGE_ROOT, file), "utf8")).toBe(content);
});

withUpstream("with the upstream releases", () => {
  test("the bootstrap cluster gets the same Cluster API objects, and no cert-manager", async () => {
    const [bootstrap, management] = await Promise.all(
      ["bootstrap", "management"].map((target) => coppice(["render", "capd", "--target", target])),
    );
    const cluster = ({ stdout }) =>
      parseDocuments(
        stdout
          .split(/^(?=---$)/m)
          .filter((text) => text.includes("coppice.dev/component: cluster\n"))
          .join(""),
        "render",
      );
    expect(cluster(bootstrap)).toHaveLength(9);
    expect(cluster(bootstrap)).toEqual(cluster(management));
    expect([bootstrap, management].map(({ stdout }) => stdout.includes("cert-manager-webhook"))).toEqual([false, true]);
  });

  test("kind's providers are not throttled and their CRDs have no descriptions, unlike the management cluster's", async () => {
    const traits = async (target) => {
      const { stdout } = await coppice(["render", "capd", "--target", target]);
      const texts = ["ReconcilerRateLimiting=true", "ReconcilerRateLimiting=false", "Cluster is the Schema for"];
      return texts.map((text) => stdout.includes(text));
    };
    expect(await traits("bootstrap")).toEqual([false, true, false]);
    expect(await traits("management")).toEqual([true, false, true]);
  });

  test("mirror gathers what the stack renders from, with checksums and its images, and a corrupt file is refused", async () => {
    const folder = scratchFolder();
    expect((await coppice(["mirror", "capd", folder, "--no-tools"])).code).toBe(0);
    const read = (name) => fs.readFileSync(path.join(folder, name), "utf8");
    expect(read("SHA256SUMS")).toContain(`${sha256(read("flux/v2.9.4/install.yaml"))}  flux/v2.9.4/install.yaml`);
    expect(read("images.txt").split("\n")).toEqual(
      expect.arrayContaining([
        "docker.io/kindest/node:v1.34.3",
        "quay.io/calico/cni:v3.32.1",
        "registry.k8s.io/etcd:3.6.5-0",
        "registry.k8s.io/pause:3.10.1",
      ]),
    );
    expect((await coppice(["render", "capd"], { COPPICE_UPSTREAM: folder })).code).toBe(0);
    fs.truncateSync(path.join(folder, "flux/v2.9.4/install.yaml"), 1000);
    expect((await coppice(["render", "capd"], { COPPICE_UPSTREAM: folder })).stderr).toContain("its SHA-256 is");
  });
});
