import fs from "node:fs";
import path from "node:path";
import { GATEWAY, labPath } from "../../lab/paths";
import { forLab, writeStack } from "../../lab/site";
import { selfSigned } from "../../lib/certificates";
import { docker } from "../../lib/docker";
import { scratchFolder, writeTree } from "../../lib/files";
import { inBothCases } from "../../lib/proxy";
import { copyOfInstall } from "../support/installs";
import { proxyServer, until } from "../support/servers";
import { mirrorServer, publishers } from "./site";
import { TestStack } from "./stack";

const LOGIN = "site:password-never-shown";
const PROXY = `http://${GATEWAY}:3128`;
const folder = scratchFolder();
const stack = new TestStack("gap");
let mirror, proxy, coppice;

/** Pulumi ignores HOME, and would install the lab's plugins in the account's own folder. */
const emptyHome = () => [`HOME=${scratchFolder()}`, `PULUMI_HOME=${scratchFolder()}`];

/** A machine that has Node.js, Docker and the system's programs, with none of the lab's switches that keep tools quiet. */
function bareMachine() {
  const bin = scratchFolder();
  fs.symlinkSync(labPath("bin", "docker"), path.join(bin, "docker"));
  const { DOCKER_HOST, COPPICE_CHECKOUT } = process.env;
  const PATH = [bin, path.dirname(process.execPath), "/usr/bin", "/bin"].join(":");
  const proxies = inBothCases({ http_proxy: PROXY, https_proxy: PROXY, no_proxy: "172.16.0.0/12,127.0.0.1" });
  const env = { PATH, DOCKER_HOST, COPPICE_CHECKOUT, LOGIN, ...proxies };
  return ["-i", ...Object.entries(env).map(([name, value]) => `${name}=${value}`), ...emptyHome()];
}

beforeAll(async () => {
  const pair = await selfSigned([], [GATEWAY], 2);
  [mirror, proxy] = await Promise.all([mirrorServer(8444, pair, LOGIN, folder), proxyServer(GATEWAY, 3128, [])]);
  const root = await copyOfInstall("tarball");
  const credentials = { secret: "login" };
  writeTree(root, { "site-ca.pem": pair.certificate });
  const settings = {
    cluster: { name: "gap", infrastructure: "capd", workers: { default: { replicas: 1 } } },
    mirror: { files: `${mirror.url}/files`, credentials, registries: { "*": { url: mirror.url, credentials } } },
    extraCaCerts: { file: "site-ca.pem" },
    proxies: { httpProxy: PROXY, httpsProxy: PROXY },
    secrets: { login: { env: "LOGIN" } },
  };
  writeStack(stack.name, forLab(settings), root);
  const machine = bareMachine();
  coppice = async (args, ...env) => {
    const outcome = await stack.run("env", ["-C", root, ...machine, ...env, "npx", "coppice", ...args]);
    expect(outcome).toMatchObject({ code: 0 });
    expect(outcome.output).not.toContain(LOGIN);
    return outcome.stdout;
  };
  await stack.remove();
  await coppice(["mirror", stack.name, folder], `COPPICE_UPSTREAM=${await publishers()}`, ...emptyHome());
});
afterAll(() => Promise.all([mirror.stop(), proxy.stop(), stack.remove()]));

test("in an installed repository with empty caches, start gets its tools from the mirror and builds the cluster", async () => {
  await coppice(["start", stack.name]);
  expect(await coppice(["status", stack.name])).toMatch(/gap: self-managed[^]*Healthy/);
  const tools = [...mirror.files].flatMap(
    (name) => /^(?:tools\/|plugins\/pulumi-resource-)([a-z]+)/.exec(name)?.[1] ?? [],
  );
  // Many systems have a suitable kubectl of their own.
  expect(tools).toEqual(expect.arrayContaining(["clusterctl", "command", "kind", "kubernetes", "pulumi"]));
});

test("images.txt has every image that a node holds, and every one that the mirror was asked for", async () => {
  const nodes = Object.keys(await stack.containers()).filter((name) => name !== "gap-lb");
  const held = [];
  for (const node of nodes)
    held.push(
      ...JSON.parse(await docker("exec", node, "crictl", "images", "-o", "json")).images.flatMap(
        ({ repoTags }) => repoTags,
      ),
    );
  expect([nodes.length, mirror.images.size > 10]).toEqual([2, true]);
  expect([...mirror.images]).toEqual(expect.arrayContaining(held));
  const listed = fs.readFileSync(path.join(folder, "images.txt"), "utf8").split("\n");
  expect([...mirror.images].filter((image) => !listed.includes(image))).toEqual([]);
});

test("neither up nor destroy asks the proxy for anything, though it does record a pull that the mirror lacks", async () => {
  expect(proxy.requests()).toEqual([]);
  const node = Object.keys(await stack.containers()).find((name) => name.includes("default"));
  await expect(docker("exec", node, "crictl", "pull", "outside.invalid/absent:1")).rejects.toThrow();
  await until("the proxy's log", async () => proxy.requests().length > 0);

  // As on another runner, whose caches are empty too.
  await coppice(["pulumi", "destroy", "--yes", "--skip-preview", "--stack", stack.name], ...emptyHome());
  expect([await stack.containers(), await stack.hasKind()]).toEqual([{}, false]);
  expect(proxy.requests()).toEqual(["CONNECT outside.invalid:443"]);
});
