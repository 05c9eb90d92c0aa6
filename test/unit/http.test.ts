import https from "node:https";
import { selfSigned } from "../../lib/certificates";
import { privateFile, scratchFolder } from "../../lib/files";
import { request } from "../../lib/http";
import { openKube } from "../../lib/kube";
import { listen } from "../support/fake-forge";
import { CA } from "../support/stacks";

const DIRECT = { no_proxy: "*" };
const shell = { ...process.env };
afterEach(() => void (process.env = { ...shell }));

async function serve() {
  const { certificate: cert, key } = await selfSigned([], ["127.0.0.1"], 1);
  const address = await listen(https.createServer({ cert, key }, (_, response) => response.end("ok")));
  return { url: `https://${address}`, cert };
}

describe("NODE_EXTRA_CA_CERTS", () => {
  test("is trusted beside a route's own CA", async () => {
    const [own, extra, stranger] = [await serve(), await serve(), await serve()];
    process.env.NODE_EXTRA_CA_CERTS = privateFile("ca.pem", extra.cert);
    const route = { proxy: DIRECT, ca: own.cert };
    for (const { url } of [own, extra]) expect((await request(url, route)).ok).toBe(true);
    await expect(request(stranger.url, route)).rejects.toThrow("self-signed");
  });

  test("may name a file that cannot be read, as it may for Node", async () => {
    const { url, cert } = await serve();
    process.env.NODE_EXTRA_CA_CERTS = scratchFolder();
    expect((await request(url, { proxy: DIRECT, ca: cert })).ok).toBe(true);
  });

  test("is trusted for a cluster only if its kubeconfig names no CA", async () => {
    const { url, cert } = await serve();
    process.env.NODE_EXTRA_CA_CERTS = privateFile("ca.pem", cert);
    const ask = (cluster) =>
      openKube(
        "the cluster",
        JSON.stringify({
          clusters: [{ name: "c", cluster: { server: url, ...cluster } }],
          contexts: [{ name: "c", context: { cluster: "c" } }],
          "current-context": "c",
        }),
      ).checkReady();
    await ask({});
    await expect(ask({ "certificate-authority-data": btoa(CA) })).rejects.toThrow("self-signed");
  });
});
