// Coppice against the real programs that it prepares input for, with no cluster.
import { randomBytes } from "node:crypto";
import path from "node:path";
import { API_SERVER, GATES, KUBELET } from "../../components/cluster/known-flags";
import { adminObjects, kubeconfigForPeople, oidcArgs } from "../../components/cluster/security/oidc";
import { overSsh } from "../../components/etcd-backup/shells";
import { KUBERNETES } from "../../lab/catalogue";
import { labPath } from "../../lab/paths";
import { mapConcurrently } from "../../lib/concurrency";
import { lines, sha256 } from "../../lib/data";
import { docker } from "../../lib/docker";
import { privateFile, readText, scratchFolder } from "../../lib/files";
import { attempt, run } from "../../lib/process";
import { minorOf } from "../../lib/version";
import { ApiServer } from "../api/api-server";
import { AWKWARD_TEXT, problems, stackOf } from "../support/stacks";
import { startDex } from "./dex";
import { wrapping } from "./stack";

/** An unprivileged container with no network, for the tests of one block. */
function container(name, image) {
  const remove = () => attempt("docker", ["rm", "--force", "--volumes", name]);
  beforeAll(async () => {
    await remove();
    await docker("run", "--detach", `--name=${name}`, "--network=none", "--entrypoint=sleep", image, "infinity");
  });
  afterAll(remove);
}

describe.each(KUBERNETES)("Kubernetes %s stops on what validate refuses", (version) => {
  const NODE = "programs-node";
  container(NODE, `lab/node:${version}`);
  const server = new ApiServer();
  beforeAll(async () => {
    await server.start("flags");
    await server.servers[1].stop();
    await docker("exec", "--detach", NODE, "containerd");
  });
  afterAll(() => server.stop());

  const BAD_VALUES = { boolean: "yes", integer: "1.5", duration: "30", gates: "InPlacePodVerticalScaling" };
  const casesOf = ({ flags, removed, added }, values) => [
    ...[
      ...[...removed].filter(([, minor]) => minor <= minorOf(version)),
      ...[...added].filter(([, minor]) => minor > minorOf(version)),
    ].map(([flag]) => [flag, "1s", `unknown flag: --${flag}`]),
    ...[...flags].flatMap(([flag, kind]) =>
      kind === "text" ? [] : [[flag, BAD_VALUES[kind], kind === "gates" ? BAD_VALUES.gates : `--${flag}`]],
    ),
    ...[...GATES.removed.keys(), ...GATES.added.keys()].map((gate) => ["feature-gates", `${gate}=true`, gate]),
    ...values,
  ];

  /** The cases that `validate` refuses, and on which the program did not stop with that cause. */
  async function tolerated(setting, cases, start) {
    const refused = cases.filter(
      ([flag, value]) => problems("capd", { cluster: { version, [setting]: { [flag]: value } } }).length > 0,
    );
    expect(refused.length).toBeGreaterThan(cases.length * 0.8);
    const outcomes = await mapConcurrently(refused, 2, async ([flag, value, cause]) => {
      const { code, stderr } = await start(`--${flag}=${value}`);
      const last = stderr.split("\n").findLast((line) => /^(E\d{4} |Error: |panic: )/.test(line)) ?? "";
      return code !== 0 && last.includes(cause) ? [] : [`--${flag}=${value}: ${last}`];
    });
    return outcomes.flat();
  }

  test("the kubelet", async () => {
    const cases = casesOf(KUBELET, [
      ["cloud-provider", "openstack", "openstack"],
      ["cpu-manager-policy", "dynamic", "dynamic"],
      ["eviction-hard", "memory.available<5MB", "quantities must match"],
      ["eviction-soft", "memory.available=5Mi", "eviction-soft"],
      ["system-reserved", "memory=1GB", "1GB"],
      ["kube-reserved", "cpu", "kube-reserved"],
      ["tls-min-version", "1.2", "tls version"],
      ["authorization-mode", "Rbac", "Rbac"],
    ]);
    const kubelet = ["exec", NODE, "timeout", "20", "kubelet", "--fail-swap-on=false"];
    expect(await tolerated("kubeletArgs", cases, (flag) => attempt("docker", [...kubelet, flag]))).toEqual([]);
  });

  test("the API server", async () => {
    const cases = casesOf(API_SERVER, [
      ["tls-min-version", "1.2", "tls version"],
      ["authorization-mode", "Rbac", "Rbac"],
      ["enable-admission-plugins", "PodSecurityPolicy", "PodSecurityPolicy"],
      ["disable-admission-plugins", "PodSecurityPolicy", "PodSecurityPolicy"],
      ["oidc-client-id", "alone", "oidc-issuer-url"],
    ]);
    const program = labPath("conda", version, "bin", "kube-apiserver");
    const start = (flag) => attempt(program, [...server.flags, flag], { timeoutSeconds: 20 });
    expect(await tolerated("apiServerArgs", cases, start)).toEqual([]);
  });
});

describe("kubectl with oidc-login", () => {
  const server = new ApiServer();
  let dex;
  afterAll(() => Promise.all([dex.stop(), server.stop()]));

  test("signs in at Dex from the kubeconfig for people, and has the rights of its groups", async () => {
    dex = await startDex();
    const ca = privateFile("ca.pem", dex.settings.ca);
    const clusterWith = (scopes) =>
      stackOf("capd", {
        cluster: { oidc: { ...dex.settings, usernameClaim: "email", scopes, adminGroups: ["authors"] } },
      }).management;
    const cluster = clusterWith(["email", "groups"]);
    await server.start(
      "people",
      Object.entries(oidcArgs(cluster.settings.oidc, ca)).map(([flag, value]) => `--${flag}=${value}`),
    );
    await server.kube.apply(adminObjects(cluster));

    const access = { cluster: "people", server: `https://127.0.0.1:${server.port}`, serverCa: server.pair.certificate };
    const browser = wrapping("xdg-open", `curl --silent --location --cacert ${ca} "$1" >/dev/null &`);
    const listSecrets = ({ settings }) =>
      attempt("kubectl", ["get", "secrets"], {
        env: {
          ...browser,
          HOME: scratchFolder(),
          KUBECONFIG: privateFile("kubeconfig", kubeconfigForPeople(access, settings.oidc)),
        },
        timeoutSeconds: 60,
      });
    expect(await listSecrets(cluster)).toMatchObject({ code: 0 });
    expect(await listSecrets(clusterWith(["email"]))).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/User "oidc:\S+@\S+" cannot list/),
    });
  });
});

describe("a node's shell over ssh, with a real sshd and sudo", () => {
  const NODE = "programs-ssh";
  container(NODE, "lab/ssh");
  let env;
  const as = (user, script, options) => overSsh(`${user}@node`).run(script, { env, timeoutSeconds: 60, ...options });

  beforeAll(async () => {
    const key = path.join(scratchFolder(), "key");
    await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    const setUp = lines(
      "mkdir -p /run/sshd; cat >/etc/ssh/keys; echo 'AuthorizedKeysFile /etc/ssh/keys' >/etc/ssh/sshd_config.d/keys.conf",
      "useradd -m -s /bin/bash admin; useradd -m asked",
      "printf '%s\\n' 'Defaults secure_path=/usr/bin' 'admin ALL=NOPASSWD: ALL' 'asked ALL=ALL' >/etc/sudoers.d/site",
      "ln -s /usr/bin/id /usr/local/bin/local-id",
      "cat /etc/ssh/ssh_host_ed25519_key.pub",
    );
    const hostKey = await run("docker", ["exec", "-i", NODE, "sh", "-ec", setUp], { input: readText(`${key}.pub`) });
    const config = lines(
      `ProxyCommand docker exec -i ${NODE} /usr/sbin/sshd -i`,
      `IdentityFile ${key}`,
      `UserKnownHostsFile ${privateFile("known_hosts", `node ${hostKey}`)}`,
    );
    env = wrapping("ssh", `exec /usr/bin/ssh -F ${privateFile("config", config)} "$@"`);
  });

  test.each(["root", "admin"])(
    "%s runs a script as root, with its text and its binary input unchanged",
    async (user) => {
      const data = randomBytes(20_000_000);
      const script = `local-id -u; sha256sum\ncat <<'END'\n${AWKWARD_TEXT}END`;
      expect(await as(user, script, { inputFile: privateFile("snapshot", data) })).toBe(
        `0\n${sha256(data)}  -\n${AWKWARD_TEXT}`,
      );
      await expect(as(user, "ls /absent; true")).rejects.toThrow("/absent");
    },
  );

  test("a password or an unknown host key is an error, and never a question", async () => {
    await expect(as("asked", "true")).rejects.toThrow("a password is required");
    await expect(overSsh("root@other").run("true", { env, timeoutSeconds: 60 })).rejects.toThrow(
      "Host key verification",
    );
  });
});
