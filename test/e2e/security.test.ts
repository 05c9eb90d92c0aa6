// A hardened cluster with single sign-on, in which Secrets are then encrypted.
import { keyIdOf } from "../../components/cluster/security/keyring";
import { fromBase64, merge } from "../../lib/data";
import { docker } from "../../lib/docker";
import { object, secret } from "../../lib/objects";
import { parseYaml } from "../../lib/yaml";
import { until } from "../support/servers";
import { ask, startDex } from "./dex";
import { keysInEtcd } from "./etcd";
import { startS3 } from "./s3";
import { TestStack } from "./stack";

const ANNOTATIONS = { "example.net/tags": '["fast","storage"]' };
const KEYS = {
  first: "a first key of thirty-two or more characters",
  second: "a second key of thirty-two or more characters",
};
const stack = new TestStack("hard", {
  cluster: {
    hardening: "cis",
    nodeAnnotations: ANNOTATIONS,
    kubeletConfig: { maxPods: 90 },
    sysctls: { "net.core.somaxconn": 2345 },
    workers: { default: { kubeletConfig: { containerLogMaxFiles: 3 } } },
  },
  secrets: { first: { env: "FIRST" }, second: { env: "SECOND" } },
});
const precious = secret({ name: "precious", namespace: "default" }, { password: "never in plain text" });
const keyed = (key) => ({
  cluster: { encryptSecrets: { key: { secret: key } } },
});
let s3, dex, kube, plainSnapshot;

const nodes = async () => (await kube.list("nodes")).map(({ metadata }) => metadata.name).sort();
const onNode = (node, script) => docker("exec", node, "sh", "-c", script);
const pending = async () => JSON.parse(await stack.coppice("plan", "--format", "json")).pending;

/** Runs an update, and writes and lists Secrets all the while. A list fails if one Secret cannot be decrypted. */
async function upWhileReading(changes) {
  let [isDone, reads] = [false, 0];
  const errors = [];
  const update = stack.up(changes).finally(() => (isDone = true));
  update.catch(() => {});
  while (!isDone) {
    await kube
      .apply([secret({ name: "busy", namespace: "default" }, { reads: String(reads) })])
      .then(() => kube.list("secrets", { namespace: "default" }))
      .then(
        () => reads++,
        (error) => errors.push(error.message),
      );
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
  await update;
  expect([reads > 20, errors.filter((text) => /transform|decrypt|encrypt/.test(text))]).toEqual([true, []]);
}

beforeAll(async () => {
  [s3, dex] = [await startS3(), await startDex()];
  Object.assign(stack.env, s3.env, { FIRST: KEYS.first, SECOND: KEYS.second });
  const oidc = { ...dex.settings, usernameClaim: "email", adminGroups: ["authors"] };
  stack.base = merge(merge(stack.base, s3.settings), { cluster: { oidc } });
  if (!process.env.KEEP_CLUSTER) await stack.remove();
  await stack.up();
  kube = await stack.kube();
  await kube.apply([precious]);
});
afterAll(async () => {
  await Promise.all([s3.stop(), dex.stop()]);
  if (!process.env.KEEP_CLUSTER) await stack.remove();
});

test("it comes up with backups and annotations, and refuses a privileged pod", async () => {
  await stack.expectAtRest();
  plainSnapshot = await stack.backUp();
  await until("the annotations", async () =>
    (await kube.list("nodes")).every(({ metadata }) => metadata.annotations["example.net/tags"]),
  );
  const pod = object(
    "v1",
    "Pod",
    { name: "root", namespace: "default" },
    { spec: { hostPID: true, containers: [{ name: "a", image: "a" }] } },
  );
  await expect(kube.apply([pod], { dryRun: true })).rejects.toThrow(/violates PodSecurity "restricted/);
  const [plane] = await nodes();
  expect(await onNode(plane, "grep -l -e --profiling=false /etc/kubernetes/manifests/* | wc -l")).toBe("3\n");
  for (const node of await nodes())
    expect(
      await onNode(node, "stat -c %a /var/lib/kubelet/config.yaml $(systemctl show kubelet --value -p FragmentPath)"),
    ).toBe("600\n600\n");
});

test("each kubelet's /configz has its pool's kubeletConfig, and each node its sysctl", async () => {
  const found = [];
  for (const node of await nodes()) {
    const { kubeletconfig } = JSON.parse(await kube.kubectl(["get", "--raw", `/api/v1/nodes/${node}/proxy/configz`]));
    found.push({ ...kubeletconfig, sysctl: await onNode(node, "sysctl -n net.core.somaxconn") });
  }
  const all = { maxPods: 90, protectKernelDefaults: true, sysctl: "2345\n" };
  expect(found).toMatchObject([5, 3].map((containerLogMaxFiles) => ({ ...all, containerLogMaxFiles })));
});

test("a token from Dex gets its group's rights, and the audit log has the request but not the Secret", async () => {
  const { clusters, users } = parseYaml(await stack.coppice("kubeconfig", "--oidc"), "");
  expect(Object.keys(users[0].user)).toEqual(["exec"]);
  const { server, "certificate-authority-data": ca } = clusters[0].cluster;
  const read = async (scope) => {
    const headers = { authorization: `Bearer ${await dex.token(scope)}` };
    return (await ask(`${server}/api/v1/namespaces/default/secrets/precious`, fromBase64(ca), { headers })).status;
  };
  expect([await read("openid email groups"), await read("openid email")]).toEqual([200, 403]);
  const log = await onNode((await nodes())[0], "grep precious /var/log/kubernetes/audit/audit.log");
  expect(
    log
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toContainEqual(
    expect.objectContaining({
      verb: "get",
      user: expect.objectContaining({ groups: expect.arrayContaining(["oidc:authors"]) }),
    }),
  );
  expect(log).not.toContain(btoa(precious.stringData.password));
});

test("turning on encryptSecrets takes two updates, after which etcd holds no Secret in plain text", async () => {
  await upWhileReading(keyed("first"));
  expect([await keysInEtcd(kube), (await pending()).length]).toEqual([["plain"], 0]);
  await upWhileReading(keyed("first"));
  expect(await keysInEtcd(kube)).toEqual([keyIdOf(KEYS.first)]);
  const recovery = JSON.parse(await stack.pulumi(["stack", "output", "recovery", "--show-secrets", "--json"]));
  expect(recovery.hard["hard-encryption"]).toEqual({ first: btoa(KEYS.first) });
  const removal = await stack.tryUp();
  expect([removal.code === 0, removal.output]).toEqual([false, expect.stringContaining("Set enabled: false")]);
  await stack.configure(keyed("first"));
});

test("a restore brings an encrypted Secret back, and encrypts those of a snapshot from before the key", async () => {
  for (const snapshot of [await stack.backUp(), plainSnapshot]) {
    await kube.delete([precious]);
    await stack.coppice("backup restore", "--snapshot", snapshot, "--yes");
    expect((await kube.live([precious]))[0].data).toEqual({ password: btoa(precious.stringData.password) });
    expect(await keysInEtcd(kube)).toEqual([keyIdOf(KEYS.first)]);
  }
});

test("a snapshot is refused without its key", async () => {
  await stack.backUp();
  await stack.configure(keyed("second"));
  const { code, stderr } = await stack.tryCoppice("backup verify", "--restore");
  expect([code, stderr]).toEqual([1, expect.stringContaining(`does not have (${keyIdOf(KEYS.first)})`)]);
});

test("after a change of keys, a restore reads a snapshot with the old key, and writes with the new", async () => {
  const rotated = { cluster: { encryptSecrets: { key: { secret: "second" }, oldKeys: [{ secret: "first" }] } } };
  await stack.configure(keyed("first"));
  const snapshot = await stack.backUp();
  await upWhileReading(rotated);
  await upWhileReading(rotated);
  expect(await keysInEtcd(kube)).toEqual([keyIdOf(KEYS.second)]);

  await kube.delete([precious]);
  await stack.coppice("backup restore", "--snapshot", snapshot, "--yes");
  expect((await kube.live([precious]))[0].data).toEqual({ password: btoa(precious.stringData.password) });
  expect(await keysInEtcd(kube)).toEqual([keyIdOf(KEYS.second)]);

  const machines = await stack.containers();
  await stack.coppice("start");
  expect([await stack.containers(), await keysInEtcd(kube)]).toEqual([machines, [keyIdOf(KEYS.second)]]);
  // A restore does not wait for Flux, whose pods may have to move from a replaced node or sit out a back-off.
  await until("every component", () => stack.coppice("status").then(() => true), 360);
  await stack.expectAtRest();
});
