// A real API server, started with the flags and the files that a control plane machine is given.
import fs from "node:fs";
import path from "node:path";
import { AUDIT_FOLDER } from "../../components/cluster/security/audit";
import { keyIdOf } from "../../components/cluster/security/keyring";
import { rewriteSecrets } from "../../components/cluster/security/rewrite";
import { readKeys } from "../../components/etcd-backup/keys";
import { unknownKeysIn } from "../../components/etcd-backup/secret-keys";
import { isControlPlane } from "../../components/model/kinds";
import { fromBase64, merge, unique } from "../../lib/data";
import { scratchFolder, writeTree } from "../../lib/files";
import { namespace, object, secret } from "../../lib/objects";
import { run } from "../../lib/process";
import { update } from "../support/fleet";
import { secretsNamed, secured } from "../support/stacks";
import { ApiServer } from "./api-server";

const SECRETS = { key: "k".repeat(32), next: "n".repeat(32) };
const PASSWORD = "never in plain text";
const precious = { ...secret({ name: "precious", namespace: "default" }, { password: PASSWORD }), immutable: true };
let server;

const etcd = (args) => run("etcdctl", [`--endpoints=${server.etcd}`, ...args]);
const keysInEtcd = async () =>
  unique(
    (await readKeys(etcd, ["/registry/secrets/"])).entries.map(
      ({ value }) => /^k8s:enc:secretbox:v1:([\w-]+):/.exec(fromBase64(value))?.[1] ?? "plain",
    ),
  );

const PARTS = {
  KubeadmControlPlane: ({ kubeadmConfigSpec: { files = [], clusterConfiguration } }) => ({
    files,
    args: (clusterConfiguration.apiServer.extraArgs ?? []).map(({ name, value }) => `--${name}=${value}`),
  }),
  RKE2ControlPlane: ({ files, serverConfig }) => ({
    files,
    args: serverConfig.kubeAPIServer.extraArgs.map((arg) => `--${arg}`),
  }),
  CK8sControlPlane: ({ spec: { files, controlPlane } }) => ({
    files,
    args: Object.entries(controlPlane.extraKubeAPIServerArgs).map((entry) => entry.join("=")),
  }),
};

/** Writes the machine's files below a folder, and returns its flags with their paths moved there. */
function flagsOf({ applied }, root = scratchFolder()) {
  const plane = applied.find(isControlPlane);
  const { files, args } = PARTS[plane.kind](plane.spec);
  for (const { path: file, content, contentFrom: { secret: from } = {}, encoding } of files) {
    const text = content ?? applied.find(({ metadata }) => metadata.name === from.name).stringData[from.key];
    writeTree(root, { [file.slice(1)]: encoding ? fromBase64(text) : text });
  }
  return args.map((arg) => arg.replace("=/", `=${root}/`));
}

beforeEach(() => (server = new ApiServer()));
afterEach(() => server.stop());

test.each(["capd", "capd-rke2", "capm3-ck8s"])(
  "%s: it encrypts, audits without a Secret's value, and is as strict on pods as asked",
  async (name) => {
    const root = scratchFolder();
    const changes = merge(secured(name), { cluster: { oidc: { issuer: "https://127.0.0.1:21999" } } });
    const { applied } = await update(undefined, changes, {
      name,
      secrets: new Proxy(SECRETS, { get: (all, key) => all[key] ?? "user:password" }),
    });
    const { kube } = await server.start("secured", flagsOf({ applied }, root));
    await kube.apply([namespace("default"), namespace("capd-system"), precious]);
    expect(await keysInEtcd()).toEqual([keyIdOf(SECRETS.key)]);

    const log = fs.readFileSync(path.join(root, AUDIT_FOLDER, "audit.log"), "utf8");
    expect([
      log.includes("/secrets/precious"),
      log.includes(btoa(PASSWORD)),
      log.includes('"requestURI":"/readyz'),
    ]).toEqual([true, false, false]);

    const admits = async (place) => {
      const spec = { hostPID: true, containers: [{ name: "a", image: "a" }] };
      await kube.apply([object("v1", "ServiceAccount", { name: "default", namespace: place })]);
      return kube.apply([object("v1", "Pod", { name: "root", namespace: place }, { spec })]).then(
        () => true,
        (error) => !/violates PodSecurity/.test(error.message) && error,
      );
    };
    expect([await admits("default"), await admits("capd-system")]).toEqual([name.endsWith("ck8s"), true]);
  },
);

test("through turning it on, a rotation and turning it off, each Secret is under the key of the day", async () => {
  const settings = (encryptSecrets) => ({ cluster: { encryptSecrets }, secrets: secretsNamed("key", "next") });
  const [key, next] = [{ secret: "key" }, { secret: "next" }];
  const [first, second] = [keyIdOf(SECRETS.key), keyIdOf(SECRETS.next)];
  const snapshot = path.join(scratchFolder(), "snapshot.db");
  let state = await update(undefined, settings(), { secrets: SECRETS });
  const { kube } = await server.start("rotated");
  await kube.apply([namespace("default"), precious]);
  for (const [encryptSecrets, expected] of [
    [{ key }, "plain"],
    [{ key }, first],
    [{ key: next, oldKeys: [key] }, first],
    [{ key: next, oldKeys: [key] }, second],
    [{ key: next, enabled: false }, "plain"],
    [undefined, "plain"],
  ]) {
    state = await update(state, settings(encryptSecrets), { secrets: SECRETS });
    await server.restart(flagsOf(state));
    await rewriteSecrets(kube, { seconds: 10 });
    expect([state.plan.refusals, await keysInEtcd(), (await kube.live([precious]))[0].data]).toEqual([
      [],
      [expected],
      { password: btoa(PASSWORD) },
    ]);
    if (expected === second) await etcd(["snapshot", "save", snapshot]);
  }
  // Its file still has the revision under the first key, which no API server would read.
  expect(fs.readFileSync(snapshot, "latin1")).toContain(first);
  expect([await unknownKeysIn(snapshot, [second]), await unknownKeysIn(snapshot, [first])]).toEqual([[], [second]]);
});
