import { X509Certificate } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import { pluginArtifact } from "../../cli/plugins";
import { adminCertificate, newKey, selfSigned } from "../../lib/certificates";
import { sha256 } from "../../lib/data";
import { checksumIn, obtain } from "../../lib/download";
import { scratchFolder, writeTree } from "../../lib/files";
import { request } from "../../lib/http";
import { onPath, run } from "../../lib/process";
import { basicAuth } from "../../lib/site";
import { thisPlatform, toolArtifact } from "../../lib/tools";

let files, requests, servers, plainUrl, secureUrl, pair;

function handle(request, response) {
  requests.push(request.url);
  const content = files[request.url];
  if (request.url.startsWith("/private") && request.headers.authorization !== basicAuth("user:pass"))
    return response.writeHead(401).end();
  if (content === "cut")
    return response.writeHead(200, { "content-length": 100 }).write("half", () => response.destroy());
  response.writeHead(content === undefined ? 404 : 200).end(content);
}

beforeAll(async () => {
  pair = await selfSigned([], ["127.0.0.1"], 1);
  servers = [http.createServer(handle), https.createServer({ cert: pair.certificate, key: pair.key }, handle)];
  const ports = await Promise.all(
    servers.map(
      (server) => new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(server.address().port))),
    ),
  );
  [plainUrl, secureUrl] = [`http://127.0.0.1:${ports[0]}`, `https://127.0.0.1:${ports[1]}`];
});
afterAll(() => servers.forEach((server) => server.close()));
beforeEach(() => {
  process.env.COPPICE_CACHE = scratchFolder();
  [files, requests] = [{ "/tool": "program", "/sums": `${sha256("program")}  tool\n` }, []];
});

const direct = { proxy: { no_proxy: "*" } };
const artifact = () => ({ path: "tools/tool", url: `${plainUrl}/tool`, checksums: `${plainUrl}/sums` });
const get = async (outside = {}) => String(await obtain(artifact(), { ...direct, ...outside }));

test("a download is checked, and then comes from the cache", async () => {
  expect([await get(), await get(), requests]).toEqual(["program", "program", ["/tool", "/sums"]]);
});

test.each([
  ["corrupt", { "/tool": "other" }, "its SHA-256 is"],
  ["half downloaded", { "/tool": "cut" }, "Cannot get"],
  ["not in its checksum list", { "/sums": "abc  other\n" }, "does not name it"],
])("one that is %s is refused and never cached", async (_, fault, message) => {
  Object.assign(files, fault);
  await expect(get()).rejects.toThrow(message);
  expect(fs.readdirSync(process.env.COPPICE_CACHE)).toEqual([]);
});

test("a mirror with credentials and a private CA works, and nothing else is asked", async () => {
  Object.assign(files, {
    "/private/tools/tool": "mirrored",
    "/private/SHA256SUMS": `${sha256("mirrored")}  tools/tool\n`,
  });
  const mirror = { mirror: `${secureUrl}/private/`, authorization: basicAuth("user:pass"), ca: pair.certificate };
  await expect(get({ ...mirror, ca: undefined })).rejects.toThrow("self-signed");
  await expect(get({ ...mirror, authorization: undefined })).rejects.toThrow("401");
  expect(await get(mirror)).toBe("mirrored");
  expect(requests.filter((url) => !url.startsWith("/private"))).toEqual([]);
});

test("a program that a whole mirror lacks is an error, and a folder of manifests leaves it to the publisher", async () => {
  await expect(get({ mirror: scratchFolder() })).rejects.toThrow("there is no such file");
  expect(await get({ mirror: scratchFolder(), isPartial: true })).toBe("program");
});

test("a download goes through the stack's proxy", async () => {
  files["http://files.invalid/x"] = "proxied";
  expect(String(await obtain({ path: "x", url: "http://files.invalid/x" }, { proxy: { http_proxy: plainUrl } }))).toBe(
    "proxied",
  );
});

test("a proxy may be named without its scheme, and an exemption may name a port", async () => {
  files["http://files.invalid/x"] = "proxied";
  const { host, port } = new URL(plainUrl);
  await request("http://files.invalid/x", { proxy: { http_proxy: host } });
  await request(`${plainUrl}/tool`, { proxy: { http_proxy: host, no_proxy: host } });
  await request(`${plainUrl}/tool`, { proxy: { http_proxy: host, no_proxy: `127.0.0.1:${port - 1}` } });
  await request("http://files.invalid/x", { proxy: { http_proxy: host, no_proxy: ".invalid:443" } });
  expect(requests).toEqual(["http://files.invalid/x", "/tool", `${plainUrl}/tool`, "http://files.invalid/x"]);
});

describe("a tool that comes in an archive", () => {
  const { PATH } = process.env;
  afterEach(() => void (process.env.PATH = PATH));

  /** Each copy of the module stands for a process of its own. */
  function install(name, mirror) {
    let tools;
    jest.isolateModules(() => (tools = jest.requireActual("../../lib/tools")));
    tools.downloadToolsFrom(() => ({ ...direct, mirror }));
    return tools.tool(name);
  }

  test("may be installed by two runs at once", async () => {
    const [mirror, source] = [scratchFolder(), scratchFolder()];
    const { path } = toolArtifact("pulumi", thisPlatform());
    writeTree(source, { "pulumi/pulumi": "program" });
    writeTree(mirror, { [path]: "" });
    await run("tar", ["-czf", `${mirror}/${path}`, "-C", source, "pulumi"]);
    writeTree(mirror, { SHA256SUMS: `${sha256(fs.readFileSync(`${mirror}/${path}`))}  ${path}\n` });
    for (const name of ["tar", "gzip"]) fs.symlinkSync(onPath(name), `${source}/${name}`);
    process.env.PATH = source;
    const programs = await Promise.all([install("pulumi", mirror), install("pulumi", mirror)]);
    expect(programs.map((file) => fs.readFileSync(file, "utf8"))).toEqual(["program", "program"]);
    expect(fs.readdirSync(`${process.env.COPPICE_CACHE}/tools`)).toHaveLength(1);
  });

  test("names the program that it takes to unpack it", async () => {
    process.env.PATH = scratchFolder();
    await expect(install("rclone", scratchFolder())).rejects.toThrow("Install unzip");
  });
});

test.each([
  ["abc"],
  ["abc  tool\ndef  other"],
  ["def *other\nabc *tool\n"],
  [
    "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA1\n\ndef  other\nabc  tool\n-----BEGIN PGP SIGNATURE-----\n\niF0EARECAB0\n",
  ],
  ['{"assets": [{"name": "tool", "digest": "sha256:abc"}]}'],
])("the checksum is found in %j", (list) => {
  expect(checksumIn(Buffer.from(list), "tool")).toBe("abc");
});

// As each publisher's release scripts name them.
test.each([
  ["pulumi", "darwin", "amd64", /^pulumi-v[\d.]+-darwin-x64\.tar\.gz pulumi-[\d.]+-checksums\.txt$/],
  ["pulumi", "linux", "arm64", /^pulumi-v[\d.]+-linux-arm64\.tar\.gz /],
  ["kind", "darwin", "arm64", /^kind-darwin-arm64 kind-darwin-arm64\.sha256sum$/],
  ["clusterctl", "linux", "arm64", /^clusterctl-linux-arm64 v[\d.]+$/],
  ["rclone", "darwin", "arm64", /^rclone-v[\d.]+-osx-arm64\.zip SHA256SUMS$/],
  ["etcd", "darwin", "arm64", /^etcd-v[\d.]+-darwin-arm64\.zip SHA256SUMS$/],
  ["etcd", "linux", "amd64", /^etcd-v[\d.]+-linux-amd64\.tar\.gz SHA256SUMS$/],
  [
    "command",
    "linux",
    "amd64",
    /^pulumi-resource-command-v[\d.]+-linux-amd64\.tar\.gz pulumi-command_[\d.]+_checksums\.txt$/,
  ],
])("%s for %s/%s has its publisher's names", (name, os, arch, names) => {
  const { url, checksums } = (name === "command" ? pluginArtifact : toolArtifact)(name, { os, arch });
  expect([url, checksums].map((item) => item.split("/").at(-1)).join(" ")).toMatch(names);
});

test("the admin certificate always has nine months left, and is renewed every 90 days", async () => {
  const key = newKey();
  const days = Array.from({ length: 19 }, (_, n) => new Date(Date.UTC(2030, 0, 1 + n * 10)));
  const certificates = await Promise.all(
    days.map(async (day) => new X509Certificate(await adminCertificate(pair, key, day))),
  );
  certificates.forEach(({ validFrom, validTo }, n) =>
    expect([new Date(validFrom) < days[n], (new Date(validTo) - days[n]) / 86_400_000 > 270]).toEqual([true, true]),
  );
  expect(new Set(certificates.map(({ serialNumber }) => serialNumber)).size).toBe(3);
  expect(certificates[0].verify(new X509Certificate(pair.certificate).publicKey)).toBe(true);
});
