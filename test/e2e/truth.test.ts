import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { GATEWAY, upstreamFolder } from "../../lab/paths";
import { commandLines } from "../../lab/processes";
import { selfSigned } from "../../lib/certificates";
import { fromBase64, merge } from "../../lib/data";
import { docker } from "../../lib/docker";
import { PACKAGE_ROOT, scratchFolder } from "../../lib/files";
import { object } from "../../lib/objects";
import { run } from "../../lib/process";
import { parseYaml, toYaml } from "../../lib/yaml";
import { gitServer, until } from "../support/servers";
import { publishChart } from "./chart";
import { createDurable, deleteDurable, durableKubeconfig } from "./durable";
import { isTrue, LOG, machineNames, TestStack } from "./stack";

const [OLD, NEW] = ["v1.33.4", "v1.34.3"];
const PASSWORD = "correct-horse-battery-staple";
const stack = new TestStack("truth", { cluster: { version: OLD, workers: { default: { replicas: 1 } } } });
const folder = scratchFolder();
const [login, mirror] = [path.join(folder, "login"), path.join(folder, "mirror")];
let git, durable, kube;

const upgraded = { cluster: { version: NEW } };
const machines = () => kube.list("machines.cluster.x-k8s.io", { namespace: "truth" });
const isControlPlane = ({ metadata }) => "cluster.x-k8s.io/control-plane" in metadata.labels;
const planned = async () => JSON.parse((await stack.tryCoppice("plan", "--format", "json")).stdout);
const kubectl = (...args) => run("kubectl", args, { env: kube.env });
/** Pulumi's update would remove what kubectl has set under its own name. */
const annotatePool = (edit) => kubectl("-n", "truth", "annotate", "md/truth-default", edit, "--field-manager=test");

/** Gives the stack a login to the bootstrap cluster. Deleting the returned account revokes it. */
async function logInAs(name) {
  const account = object("v1", "ServiceAccount", { name, namespace: "default" }, {});
  const admin = (...args) => run("kubectl", args, { env: durable.env });
  await durable.apply([account]);
  await admin("create", "clusterrolebinding", name, "--clusterrole=cluster-admin", `--serviceaccount=default:${name}`);
  const token = (await admin("create", "token", name, "--duration=3h")).trim();
  const config = parseYaml(fs.readFileSync(durableKubeconfig, "utf8"), "kubeconfig");
  config.users[0].user = { token };
  fs.writeFileSync(login, toYaml(config));
  return token;
}

let firstToken;

beforeAll(async () => {
  await stack.remove();
  durable = await createDurable(stack);
  firstToken = await logInAs("first");
  fs.cpSync(upstreamFolder(), mirror, { recursive: true, dereference: true });
  const pair = await selfSigned([], [GATEWAY], 2);
  git = await gitServer(GATEWAY, 8443, pair, "token");
  await publishChart(git);
  const demo = {
    helm: { repository: `https://${GATEWAY}:8443/files`, chart: "demo", version: "1.0.0", ca: pair.certificate },
    secretValues: { "auth.password": { secret: "password" } },
  };
  stack.base = merge(stack.base, {
    cluster: { units: { demo } },
    bootstrap: { kubeconfig: { secret: "durable" } },
    mirror: { files: mirror },
    secrets: { durable: { file: login }, password: { env: "PASSWORD" } },
  });
  Object.assign(stack.env, { PASSWORD, COPPICE_CACHE: scratchFolder() });
});
afterAll(() => Promise.all([git.stop(), stack.remove(), deleteDurable()]));

test("start shows each phase with its time, and not the resources", async () => {
  await stack.configure();
  const { code, output } = await stack.tryCoppice("start");
  expect([code, output]).toEqual([0, expect.stringMatching(/Starting the first control plane machine: [\d.]+ s/)]);
  expect(output).not.toContain("kubernetes:");
  expect(output.split("\n").length).toBeLessThan(80);
  kube = await stack.kube();
  // It has nothing to do until the destroy, and the processor is scarce.
  await docker("pause", "durable-control-plane");
});

test("a cluster that nobody touched has no drift, is healthy, and previews no change", () => stack.expectAtRest());

test("each kind of drift is reported, with who did it and what a repair costs", async () => {
  const [secret] = (await kube.list("secrets", { namespace: "flux-system" })).filter(({ data }) =>
    Object.values(data).some((value) => fromBase64(value).includes(PASSWORD)),
  );
  await kubectl("-n", "truth", "scale", "machinedeployment", "truth-default", "--replicas=2");
  await kubectl("-n", "flux-system", "delete", "deployment", "source-controller");
  await kubectl("-n", "flux-system", "set", "image", "deployment/kustomize-controller", "manager=lab/other:1");
  await kubectl("-n", "flux-system", "delete", "secret", secret.metadata.name);
  await kubectl("-n", "demo", "patch", "configmap", "demo", "-p", '{"data":{"password":"edited"}}');

  const { drift } = await planned();
  const about = (name) => drift.find(({ id }) => id.endsWith(`/${name}`));
  expect(drift).toHaveLength(5);
  expect([about("source-controller").state, about(secret.metadata.name).state]).toEqual(["missing", "missing"]);
  expect(about("kustomize-controller").fields).toMatchObject([{ found: "lab/other:1", by: ["kubectl-set"] }]);
  expect(about("truth-default")).toMatchObject({ fields: [{ applied: "1", found: "2" }], machines: { deleted: 1 } });
  expect(about("demo")).toMatchObject({ unit: "demo", state: "changed" });
  const plan = await stack.tryCoppice("plan", "--fail-on", "drift");
  expect([plan.code, plan.stdout.includes("Nothing changes"), plan.output.includes(PASSWORD)]).toEqual([
    2,
    false,
    false,
  ]);

  const status = await stack.tryCoppice("status");
  expect(status.code).toBe(1);
  expect(status.stdout).toMatch(/source-controller in flux-system does not exist\n +Next: run npm run .* start /);
  expect(status.stdout).toContain("has replicas 2, and the stack has 1");
});

test("the bundle holds no secret and no key, in plain text or in base64", async () => {
  const file = path.join(folder, "bundle.tar.gz");
  await stack.tryCoppice("status", "--bundle", file);
  expect(await run("tar", ["-tzf", file])).toMatch(/objects\.json[^]*logs\/capi-system\//);
  const content = await run("tar", ["-xzOf", file]);
  const secrets = await kube.list("secrets", { namespace: "*" });
  const keys = secrets.flatMap(({ data }) =>
    [data?.["tls.key"], data?.["token-secret"]].filter(Boolean).map(fromBase64),
  );
  expect(keys.length).toBeGreaterThan(8);
  const values = [
    PASSWORD,
    firstToken,
    ...keys.flatMap((key) => key.split("\n").filter((line) => /^[^-]{16}/.test(line))),
  ];
  // Within a larger base64 text, a value has one of three forms.
  const forms = values.flatMap((value) => [value, ...[0, 1, 2].map((skip) => btoa(value.slice(skip)).slice(0, -4))]);
  expect(forms.filter((form) => content.includes(form))).toEqual([]);
});

test("up is not green while a pool has been scaled by hand", async () => {
  const { code, output } = await stack.tryUp();
  expect([code === 0, output]).toEqual([false, expect.stringContaining("has replicas 2, and the stack has 1")]);
});

test("start repairs all of it", async () => {
  const [controlPlane] = (await machines()).filter(isControlPlane);
  await stack.coppice("start");
  expect(await machineNames(kube, "truth")).toEqual([controlPlane.metadata.name, expect.any(String)]);
  expect((await kube.get("configmap", "demo", "demo")).data).toEqual({ password: PASSWORD });
  await stack.expectAtRest();
});

test("after a failed rollout and its revert, up returns only once the dead Machine is gone", async () => {
  const before = await machineNames(kube, "truth");
  await stack.configure({ cluster: { controlPlane: { capd: { image: "lab/no-such-image:1" } } } });
  stack.env.COPPICE_TIMEOUT = "30s";
  const failed = await stack.tryCoppice("start").finally(() => delete stack.env.COPPICE_TIMEOUT);
  expect([failed.code, failed.output.match(/Gave up after/g)?.length]).toEqual([1, 1]);
  expect(await machineNames(kube, "truth")).toHaveLength(3);

  await stack.configure();
  expect(await planned()).toMatchObject({ refusals: [], replacements: [], deletions: [] });
  expect(await stack.up()).toContain("Checking the machines");
  expect(await machineNames(kube, "truth")).toEqual(before);
  await stack.expectAtRest();
});

test("SIGTERM during an upgrade ends the steps, and leaves no lock", async () => {
  // So that the upgrade cannot get past the control plane.
  await annotatePool("cluster.x-k8s.io/paused=");
  await stack.configure(upgraded);
  const log = fs.openSync(LOG, "a");
  const child = spawn("node", ["bin/coppice.js", "start", stack.name], {
    cwd: PACKAGE_ROOT,
    env: { ...process.env, ...stack.env },
    stdio: ["ignore", log, log],
  });
  const hasReachedPool = async () =>
    child.exitCode !== null ||
    (await kube.get("machinedeployment", "truth-default", "truth")).spec.template.spec.version === NEW;
  const steps = () => commandLines().filter((line) => /step(\.js)? rollout/.test(line));
  await until("the control plane", async () => (await hasReachedPool()) && steps().length > 0, 900);
  expect(child.exitCode).toBeNull();
  child.kill("SIGTERM");
  await until("start to end", async () => child.exitCode !== null || child.signalCode !== null, 15);
  expect(steps()).toEqual([]);
  const locks = path.join(path.dirname(stack.stateFile()), "..", "..", "locks");
  expect(fs.readdirSync(locks, { recursive: true }).filter((name) => name.endsWith(".json"))).toEqual([]);
});

test("a revert of that upgrade is refused, with the way forward", async () => {
  const before = await machineNames(kube, "truth");
  await stack.configure();
  for (const { code, output } of [await stack.tryCoppice("plan"), await stack.tryUp(), await stack.tryCoppice("start")])
    expect([code === 0, output]).toEqual([
      false,
      expect.stringMatching(`downgrade is not possible.*set version to ${NEW}`),
    ]);
  expect(await machineNames(kube, "truth")).toEqual(before);
});

test("finishing it replaces only the machine that is left, and the rollout leaves no drift", async () => {
  await stack.configure(upgraded);
  expect((await planned()).replacements).toMatchObject([{ pool: "default", machines: 1 }]);
  await annotatePool("cluster.x-k8s.io/paused-");
  const { code, output } = await stack.tryCoppice("start");
  expect([code, /pending/i.test(output) && !/clear/i.test(output)]).toEqual([0, false]);
  expect((await machines()).map(({ spec }) => spec.version)).toEqual([NEW, NEW]);
  await stack.expectAtRest();
});

const name = "truth-control-plane";
const sooner = [{ op: "replace", path: "/spec/checks/unhealthyNodeConditions/1/timeoutSeconds", value: 30 }];
const three = merge(upgraded, {
  cluster: {
    controlPlane: { replicas: 3 },
    patches: [{ target: { kind: "MachineHealthCheck", name }, patch: sooner }],
  },
});

test("a control plane of three gets a health check, and a stopped container is replaced", async () => {
  const before = await machineNames(kube, "truth");
  await stack.configure(three);
  expect((await planned()).warnings).toEqual([expect.stringContaining("its health check is new")]);
  await stack.up(three);
  const victim = (await machineNames(kube, "truth")).find((other) => !before.includes(other));
  await docker("stop", "--time=1", victim);
  const isReplaced = async () => {
    const members = (await machines()).filter(isControlPlane);
    return members.length === 3 && members.every((item) => item.metadata.name !== victim && isTrue(item, "Ready"));
  };
  await until("the stopped machine to be replaced", isReplaced, 900);
  expect(Object.keys(await stack.containers())).not.toContain(victim);
  expect(await machineNames(kube, "truth")).toEqual(expect.arrayContaining(before));
});

test("destroy succeeds after the mirror has moved and the bootstrap cluster's login was rotated", async () => {
  await docker("unpause", "durable-control-plane");
  await until("the bootstrap cluster", () => durable.checkReady().then(() => true));
  await logInAs("second");
  await run("kubectl", ["delete", "clusterrolebinding", "first"], { env: durable.env });
  fs.renameSync(mirror, `${mirror}-moved`);
  await stack.configure(merge(three, { mirror: { files: `${mirror}-moved` } }));
  // As on a new runner, which has no copy of the mirror's files.
  await stack.destroy({ COPPICE_CACHE: scratchFolder() });
  expect([await stack.containers(), await stack.resources()]).toEqual([{}, []]);
});
