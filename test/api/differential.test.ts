// Each pair of stacks goes through the real Pulumi CLI. Its state holds `deployed` alone, which is all that either reads.
import fs from "node:fs";
import { protectedNamesOf } from "../../components/model/stack";
import { hashSecrets, packDeployed } from "../../components/platform/deployed";
import { ownObjects } from "../../components/platform/objects";
import { stackFileNamed } from "../../components/platform/project";
import { pasteable } from "../../lib/commands";
import { merge } from "../../lib/data";
import { PACKAGE_ROOT, privateFile, scratchFolder } from "../../lib/files";
import { attempt, run } from "../../lib/process";
import { toYaml, toYamlStream } from "../../lib/yaml";
import { CHART, patchOf } from "../support/plans";
import { config, stackOf } from "../support/stacks";

const STACK = "api-differential-lab";
const { file } = stackFileNamed(STACK, PACKAGE_ROOT);
const SECRETS = ["OS_CLOUDS_YAML", "S3_ACCESS_KEY", "S3_SECRET_KEY", "BMC_CREDENTIALS"];
const env = {
  PULUMI_BACKEND_URL: `file://${scratchFolder()}`,
  PULUMI_CONFIG_PASSPHRASE: "test",
  ...Object.fromEntries(SECRETS.map((name) => [name, "user:password"])),
  NO_COLON: "password",
};
const options = { cwd: PACKAGE_ROOT, env };
let empty, salt;

beforeAll(async () => {
  await run("pulumi", ["stack", "init", STACK], options);
  salt = fs.readFileSync(file, "utf8");
  empty = JSON.parse(await run("pulumi", ["stack", "export", "--stack", STACK], options));
});
afterAll(() => fs.rmSync(file));

/** Leaves the state as an update of this stack would, and returns its `render --own`. */
async function deploy(stack) {
  const objects = await ownObjects(stack);
  const deployed = packDeployed({ format: 1, objects, protected: protectedNamesOf(stack), secrets: hashSecrets({}) });
  const secret = {
    "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
    plaintext: JSON.stringify(deployed),
  };
  const type = "pulumi:pulumi:Stack";
  const root = { urn: `urn:pulumi:${STACK}::coppice::${type}::coppice-${STACK}`, type, outputs: { deployed: secret } };
  const providers = { type: "passphrase", state: { salt: /encryptionsalt: (\S+)/.exec(salt)[1] } };
  const state = merge(empty, { deployment: { secrets_providers: providers, resources: [root] } });
  const imported = privateFile("state.json", JSON.stringify(state));
  await run("pulumi", ["stack", "import", "--stack", STACK, "--file", imported], options);
  return privateFile("before.yaml", toYamlStream(objects));
}

async function refusalsOf(...flags) {
  const { code, stdout, stderr } = await attempt(
    "node",
    ["bin/coppice.js", "plan", STACK, "--format=json", ...flags],
    options,
  );
  const refusals = stdout ? JSON.parse(stdout).refusals : [stderr.trim().split("\n").at(-1)];
  expect(code).toBe(refusals.length > 0 ? 1 : 0);
  return refusals;
}

const edge = (settings) => ({ workloadClusters: { edge: settings && { infrastructure: "capd", ...settings } } });
const cluster = (settings) => ({ cluster: settings });
const volume = (storageClass) => ({ flux: { persistentSources: { storageClass } } });
const server = (settings) => cluster({ capm3: { hosts: { "server-1": settings } } });
const noMatch = patchOf("NoSuchKind", ["add", "/a", "b"]);
const login = { helm: { ...CHART.helm, credentials: { secret: "a" } } };

// prettier-ignore
test.each([
  ["an upgrade that uninstalls a unit", "capd", cluster({ units: { a: CHART } }), cluster({ version: "v1.35.0", units: null })],
  ["removing an unprotected cluster", "capd", edge({}), edge(null)],
  ["removing a protected cluster", "capd", edge({ protect: true }), edge(null), "protect is on for edge"],
  ["a workload cluster's downgrade", "capd", edge({}), edge({ version: "v1.33.4" }), "a downgrade is not possible"],
  ["another name", "capd", {}, cluster({ name: "other" }), "cluster.name: cannot change"],
  ["an older etcd", "capd", {}, cluster({ kubeadm: { etcdImageTag: "3.5.21-0" } }), "the cluster runs etcd"],
  ["another class for Flux's volume", "capd", volume("a"), volume("b"), "flux.persistentSources.storageClass"],
  ["a patch of Flux that matches nothing", "capd", {}, { flux: { patches: [noMatch] } }, "flux.patches[0] matches nothing"],
  ["a patch that does not fit the CRD", "capd", {}, cluster({ patches: [patchOf("Cluster", ["add", "/spec/a", "b"])] }), "cluster.patches[0]: the API server"],
  ["another external network", "capo-kubeadm", {}, cluster({ capo: { externalNetwork: { name: "b" } } }), "externalNetwork"],
  ["another MAC address", "capm3-kubeadm", {}, server({ bootMac: "52:54:00:00:09:09" }), "bootMac: cannot change"],
  ["a login with no user", "capd", {}, { ...cluster({ units: { a: login } }), secrets: { a: { env: "NO_COLON" } } }, "user:password"],
].map(([what, name, from, to, refusal]) => ({ what, name, from, to, refusal })))(
  "plan and the preview agree on $what",
  async ({ name, from, to, refusal }) => {
    const rendering = await deploy(stackOf(name, from));
    const settings = Object.entries(config(name, merge(from, to))).map(([key, value]) => [`coppice:${key}`, value]);
    fs.writeFileSync(file, salt + toYaml({ config: Object.fromEntries(settings) }));

    const refusals = await refusalsOf();
    expect(refusals).toEqual(refusal ? [expect.stringContaining(refusal)] : []);
    // A plan against a rendering reads no secret.
    expect(await refusalsOf("--against", rendering)).toEqual(to.secrets ? [] : refusals);
    const { code, stdout, stderr } = await attempt("pulumi", ["preview", "--stack", STACK], options);
    expect({ isRefused: code !== 0, output: stdout + stderr }).toEqual({
      isRefused: refusals.length > 0,
      output: expect.stringContaining(pasteable(refusals[0] ?? "to create")),
    });
  },
);

test("before the first update, plan refuses a malformed secret, and warns of one that is not set", async () => {
  await run(
    "pulumi",
    ["stack", "import", "--stack", STACK, "--file", privateFile("state.json", JSON.stringify(empty))],
    options,
  );
  const withSecret = (name) => {
    const settings = {
      "coppice:cluster": { infrastructure: "capd", workers: { a: {} }, units: { a: login } },
      "coppice:secrets": { a: { env: name } },
    };
    fs.writeFileSync(file, salt + toYaml({ config: settings }));
  };
  withSecret("NO_COLON");
  expect(await refusalsOf()).toEqual([expect.stringContaining("user:password")]);
  withSecret("NOT_SET");
  expect(await run("node", ["bin/coppice.js", "plan", STACK], options)).toMatch(/Warning.*NOT_SET is not set/);
});
