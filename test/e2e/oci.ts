// OCI artifacts in the lab's registry, as a site would serve them: over TLS, and only with a login.
import http from "node:http";
import https from "node:https";
import { GATEWAY } from "../../lab/paths";
import { sha256 } from "../../lib/data";
import { basicAuth } from "../../lib/site";

const REGISTRY = { host: GATEWAY, port: 5000 };
const MANIFEST = "application/vnd.oci.image.manifest.v1+json";
const MEDIA_TYPES = {
  chart: ["application/vnd.cncf.helm.config.v1+json", "application/vnd.cncf.helm.chart.content.v1.tar+gzip"],
  folder: ["application/vnd.cncf.flux.config.v1+json", "application/vnd.cncf.flux.content.v1.tar+gzip"],
};

/** Pushes a gzipped tar file as `helm push` or `flux push artifact` would. */
export async function pushArtifact(kind, repository, tag, archive, config = {}) {
  const base = `http://${REGISTRY.host}:${REGISTRY.port}/v2/${repository}`;
  async function send(method, url, body, type = "application/octet-stream") {
    const response = await fetch(url, { method, body, headers: { "content-type": type } });
    if (!response.ok) throw new Error(`${method} ${url}: ${await response.text()}`);
    return response;
  }
  async function upload(mediaType, content) {
    const digest = `sha256:${sha256(content)}`;
    const url = new URL((await send("POST", `${base}/blobs/uploads/`)).headers.get("location"), base);
    url.searchParams.set("digest", digest);
    await send("PUT", url, content);
    return { mediaType, digest, size: content.length };
  }
  const [configType, layerType] = MEDIA_TYPES[kind];
  const manifest = {
    schemaVersion: 2,
    mediaType: MANIFEST,
    config: await upload(configType, Buffer.from(JSON.stringify(config))),
    layers: [await upload(layerType, archive)],
  };
  await send("PUT", `${base}/manifests/${tag}`, JSON.stringify(manifest), MANIFEST);
}

/** Passes a request on to the lab's registry. */
export function toRegistry(request, response) {
  const { method, url, headers } = request;
  const onward = http.request({ ...REGISTRY, method, path: url, headers }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
  );
  request.pipe(onward);
}

export async function registryServer(port, pair, login) {
  const server = https.createServer({ cert: pair.certificate, key: pair.key }, (request, response) =>
    request.headers.authorization === basicAuth(login)
      ? toRegistry(request, response)
      : response.writeHead(401, { "www-authenticate": 'Basic realm="site"' }).end(),
  );
  await new Promise((resolve) => server.listen(port, GATEWAY, resolve));
  return {
    url: `oci://${GATEWAY}:${port}`,
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}
