// An air-gapped site's servers, which record what they are asked.
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { PLUGINS, pluginArtifact } from "../../cli/plugins";
import { GATEWAY, labPath, upstreamFolder } from "../../lab/paths";
import { lines, sha256 } from "../../lib/data";
import { scratchFolder } from "../../lib/files";
import { run } from "../../lib/process";
import { basicAuth } from "../../lib/site";
import { thisPlatform, toolArtifact, TOOLS } from "../../lib/tools";
import { toRegistry } from "./oci";

/** A stand-in for the publishers: the upstream manifests, and the lab's own builds packed as the releases are. */
export async function publishers() {
  const folder = scratchFolder();
  fs.cpSync(upstreamFolder(), folder, { recursive: true, dereference: true });
  const place = (artifact) => {
    fs.mkdirSync(path.dirname(path.join(folder, artifact.path)), { recursive: true });
    return path.join(folder, artifact.path);
  };
  const pack = (artifact, cwd, ...names) => run("tar", ["-I", "gzip -1", "-chf", place(artifact), ...names], { cwd });
  for (const name of Object.keys(TOOLS)) {
    const artifact = toolArtifact(name, thisPlatform());
    if (name === "pulumi")
      await pack(artifact, labPath(), "bin/pulumi", "bin/pulumi-language-nodejs", "bin/nodejs-host");
    else if (/\.(tar\.gz|zip)$/.test(artifact.path)) {
      // The release has its programs in one folder, as `bin` is here.
      const programs = [name, ...(TOOLS[name].companions ?? [])].map((program) => `bin/${program}`);
      if (artifact.path.endsWith(".zip")) await run("zip", ["-q1", place(artifact), ...programs], { cwd: labPath() });
      else await pack(artifact, labPath(), ...programs);
    } else fs.copyFileSync(labPath("bin", name), place(artifact));
  }
  for (const [name, version] of Object.entries(PLUGINS)) {
    const plugin = labPath("pulumi", "plugins", `resource-${name}-v${version}`);
    await pack(pluginArtifact(name, thisPlatform()), plugin, `pulumi-resource-${name}`);
  }
  const files = fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => fs.statSync(path.join(folder, name)).isFile());
  const sums = files.map((name) => `${sha256(fs.readFileSync(path.join(folder, name)))}  ${name}`);
  fs.writeFileSync(path.join(folder, "SHA256SUMS"), lines(...sums));
  return folder;
}

/** Serves a folder under /files and the lab's registry under /v2, over TLS and only with the login. */
export async function mirrorServer(port, pair, login, folder) {
  const [files, images] = [new Set(), new Set()];
  const server = https.createServer({ cert: pair.certificate, key: pair.key }, (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "https://mirror");
    if (request.headers.authorization !== basicAuth(login)) return response.writeHead(403).end();
    if (pathname.startsWith("/files/")) {
      const name = pathname.slice("/files/".length);
      files.add(name);
      return fs
        .createReadStream(path.join(folder, name))
        .on("error", () => response.writeHead(404).end())
        .pipe(response);
    }
    // containerd names the image's own registry in `ns`.
    const [, repository, tag] = /^\/v2\/(.*)\/manifests\/([^:]*)$/.exec(pathname) ?? [];
    if (tag) images.add(`${searchParams.get("ns")}/${repository}:${tag}`);
    toRegistry(request, response);
  });
  await new Promise((resolve) => server.listen(port, GATEWAY, resolve));
  return {
    url: `https://${GATEWAY}:${port}`,
    files,
    images,
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}
