// The client against a scripted server, for what a real API server cannot be made to do on demand.
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { selfSigned } from "../../lib/certificates";
import { base64 } from "../../lib/data";
import { privateFile } from "../../lib/files";
import { openKube } from "../../lib/kube";
import { readContext } from "../../lib/kube/kubeconfig";
import { Transport } from "../../lib/kube/transport";
import { configMap, secret } from "../../lib/objects";
import { attempt } from "../../lib/process";

const HOST = "127.0.0.1";
const core = (name, kind) => ({ name, kind, namespaced: true, singularName: "" });
/** As a server before Kubernetes 1.30 answers, with an aggregated API that is down. */
const DISCOVERY = {
  "/api": [200, { versions: ["v1"] }],
  "/api/v1": [200, { resources: [core("configmaps", "ConfigMap"), core("secrets", "Secret")] }],
  "/apis": [200, { groups: [{ name: "metrics.k8s.io", versions: [{ version: "v1beta1" }] }] }],
  "/apis/metrics.k8s.io/v1beta1": [503, "service unavailable"],
};
const status = (code, message, details = {}) => [code, { kind: "Status", message, details }];
let pair, server, seen, script;

const listen = (listener) => new Promise((resolve) => listener.listen(0, HOST, () => resolve(listener)));

beforeAll(async () => {
  pair = await selfSigned(["api.example.net"], [], 1);
  const tls = { cert: pair.certificate, key: pair.key, requestCert: true, rejectUnauthorized: false };
  server = await listen(
    https.createServer(tls, (request, response) => {
      const known = DISCOVERY[request.url];
      if (!known) seen.push({ url: request.url, ...request.headers, cert: request.socket.getPeerCertificate().raw });
      const answer = known ?? script.shift() ?? [200, { metadata: {}, items: [] }];
      if (answer === "reset") return request.socket.destroy();
      if (answer === "silence") return;
      const [code, body, headers] = answer;
      response.writeHead(code, headers).end(typeof body === "string" ? body : JSON.stringify(body));
    }),
  );
});
beforeEach(() => void ([seen, script] = [[], []]));
afterAll(() => server.close().closeAllConnections());

const kubeconfig = (user = {}, cluster = {}) =>
  JSON.stringify({
    "current-context": "c",
    contexts: [{ name: "c", context: { cluster: "c", user: "u", namespace: "own" } }],
    users: [{ name: "u", user }],
    clusters: [
      {
        name: "c",
        cluster: {
          server: `https://${HOST}:${server.address().port}`,
          "certificate-authority-data": base64(pair.certificate),
          "tls-server-name": "api.example.net",
          ...cluster,
        },
      },
    ],
  });
const kubeWith = (...parts) => openKube("the cluster", kubeconfig(...parts));

test("only the API's own word that an object is missing reads as absent", async () => {
  const kube = kubeWith();
  script = [status(404, "not found", { name: "a" }), [404, "404 page not found"], status(404, "no such resource")];
  expect(await kube.get("configmap", "a")).toBeUndefined();
  await expect(kube.get("configmap", "a")).rejects.toThrow("404 page not found");
  await expect(kube.get("configmap", "a")).rejects.toThrow("no such resource");
  await expect(kube.list("pods.metrics.k8s.io")).rejects.toThrow("doesn't have a resource type");
  expect(seen[0].url).toBe("/api/v1/namespaces/own/configmaps/a");
});

test("a request is repeated after Retry-After, and once after a reset", async () => {
  const kube = kubeWith();
  script = ["reset", [429, "busy", { "retry-after": "0" }], [200, "ok"], "reset", "reset"];
  await kube.checkReady();
  await expect(kube.checkReady()).rejects.toThrow("Cannot reach the cluster");
});

test("readiness is asked on a new connection, since a load balancer may keep only the old ones", async () => {
  const kube = kubeWith();
  await kube.list("configmaps");
  await kube.checkReady();
  const turnAway = (socket) => socket.destroy();
  server.on("connection", turnAway);
  await expect(kube.checkReady().finally(() => server.off("connection", turnAway))).rejects.toThrow("Cannot reach");
});

test("a silent server fails a request at its timeout, and does not hold up the next", async () => {
  const transport = new Transport("the cluster", readContext(privateFile("kubeconfig", kubeconfig()), "c"));
  await transport.send({ path: "/readyz" });
  script = ["silence"];
  await expect(transport.send({ path: "/readyz", timeoutSeconds: 0.2 })).rejects.toThrow("no answer within");
  await transport.send({ path: "/readyz" });
});

test("a list follows its pages, and CRDs are asked for without their bodies", async () => {
  const page = (name, next) => [200, { metadata: { continue: next }, items: [{ metadata: { name } }] }];
  script = [page("a", "more"), page("b")];
  expect(await kubeWith().crdNames("x")).toEqual(["a", "b"]);
  expect(seen[1]).toMatchObject({
    url: expect.stringContaining("continue=more"),
    accept: expect.stringContaining("PartialObjectMetadataList"),
  });
});

test("an apply goes on past failures, and reports them without a Secret's content", async () => {
  script = [status(400, `denied the request: hunter22 ${base64("hunter22")}`), [200, {}], status(422, "is invalid")];
  const objects = [secret({ name: "s" }, { key: "hunter22" }), ...["a", "b"].map((name) => configMap({ name }, {}))];
  await expect(kubeWith().apply(objects)).rejects.toThrow(
    /^Secret s: .*denied the request: \(hidden\) \(hidden\)\nConfigMap b: .*is invalid$/,
  );
});

test("an object with no name is never taken for its whole collection", async () => {
  for (const name of ["", undefined])
    await expect(kubeWith().delete([configMap({ name }, {})])).rejects.toThrow("name");
  expect(seen).toEqual([]);
});

describe("a kubeconfig", () => {
  test.each([
    ["a token", () => ({ token: "t" }), { authorization: "Bearer t" }],
    ["a token's file", () => ({ tokenFile: privateFile("token", "t\n") }), { authorization: "Bearer t" }],
    ["a password", () => ({ username: "u", password: "p" }), { authorization: `Basic ${base64("u:p")}` }],
    ["another user to act as", () => ({ as: "x", "as-groups": ["g"] }), { "impersonate-group": "g" }],
    [
      "a certificate's files",
      () => ({ "client-certificate": privateFile("c", pair.certificate), "client-key": privateFile("k", pair.key) }),
      { cert: expect.anything() },
    ],
  ])("can have %s", async (_, user, expected) => {
    await kubeWith(user()).checkReady();
    expect(seen).toMatchObject([expected]);
  });

  test("can have a plugin, which runs again only once its token is refused", async () => {
    const runs = privateFile("runs", "");
    const shell = `echo "$KUBERNETES_EXEC_INFO" >>"$RUNS"; echo '{"status": {"token": "t"}}'`;
    const exec = { apiVersion: "v", command: "sh", args: ["-c", shell], env: [{ name: "RUNS", value: runs }] };
    const kube = kubeWith({ exec });
    script = [[200, "ok"], [200, "ok"], status(401, "Unauthorized")];
    for (let calls = 0; calls < 3; calls++) await kube.checkReady();
    expect(fs.readFileSync(runs, "utf8").match(/ExecCredential/g)).toHaveLength(2);
    expect(seen.at(-1).authorization).toBe("Bearer t");
  });

  test("decides which server is trusted", async () => {
    const noCa = { "certificate-authority-data": undefined };
    await expect(kubeWith({}, { "tls-server-name": undefined }).checkReady()).rejects.toThrow("does not match");
    await expect(kubeWith({}, noCa).checkReady()).rejects.toThrow("self-signed");
    await kubeWith({}, { ...noCa, "certificate-authority": privateFile("ca", pair.certificate) }).checkReady();
    await kubeWith({}, { ...noCa, "insecure-skip-tls-verify": true }).checkReady();
  });

  describe("with a proxy", () => {
    let tunnels;
    const join = (socket) => {
      const upstream = net.connect(server.address().port, HOST);
      tunnels.push(socket, upstream);
      socket.pipe(upstream).pipe(socket);
    };
    const proxies = {
      http: () =>
        http.createServer().on("connect", (_, socket) => {
          socket.write("HTTP/1.1 200 OK\r\n\r\n");
          join(socket);
        }),
      socks5: () =>
        net.createServer((socket) =>
          socket.once("data", () => {
            socket.write(Buffer.from([5, 0]));
            socket.once("data", () => {
              socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
              join(socket);
            });
          }),
        ),
    };

    test.each(Object.keys(proxies))("goes through %s", async (scheme) => {
      tunnels = [];
      const proxy = await listen(proxies[scheme]());
      try {
        await kubeWith({}, { "proxy-url": `${scheme}://${HOST}:${proxy.address().port}` }).checkReady();
        expect(tunnels).toHaveLength(2);
      } finally {
        for (const socket of tunnels) socket.destroy();
        proxy.close();
      }
    });
  });
});

test("a program's timeout holds even while a child of its own has its output open", async () => {
  const started = Date.now();
  const { stderr } = await attempt("sh", ["-c", "sleep 4 & wait"], { timeoutSeconds: 0.2 });
  expect([stderr.trim(), Date.now() - started < 3000]).toEqual(["no answer within 0.2 s", true]);
});

test("a timeout of years does not end a program at once", async () => {
  expect(await attempt("sleep", ["0.1"], { timeoutSeconds: 1e8 })).toMatchObject({ code: 0 });
});

test("a server that accepts and stays silent fails within the time given", async () => {
  const sockets = [];
  const server = net.createServer((socket) => sockets.push(socket));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const kubeconfig = JSON.stringify({
    "current-context": "c",
    contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
    clusters: [{ name: "c", cluster: { server: `https://127.0.0.1:${server.address().port}` } }],
    users: [{ name: "u", user: { token: "t" } }],
  });
  try {
    await expect(openKube("c", kubeconfig, { reachSeconds: 1 }).discover()).rejects.toThrow(/within 1 s|1000ms/);
  } finally {
    for (const socket of sockets) socket.destroy();
    server.close();
  }
});
