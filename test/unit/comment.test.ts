import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import path from "node:path";
import { selfSigned } from "../../lib/certificates";
import { PACKAGE_ROOT, privateFile } from "../../lib/files";
import { attempt } from "../../lib/process";
import { commentBy, fakeForge, listen, NO_FORGE } from "../support/fake-forge";

const MARKER = "<!-- coppice plan -->\n";
const comment = (text, env) =>
  attempt(process.execPath, [path.join(PACKAGE_ROOT, "bin/coppice.js"), "comment", privateFile("plan.md", text)], {
    env: { ...NO_FORGE, ...env },
  });

test.each([
  ["GitLab", {}],
  ["GitHub", {}],
  ["GitHub", { GITHUB_TOKEN: "personal" }],
])(
  "on a stand-in for %s %j, it updates its own comment, and leaves another's that has the marker",
  async (name, env) => {
    const forge = await fakeForge();
    forge.comments.push(...Array.from({ length: 100 }, (_, id) => commentBy(id, "reviewer", `${MARKER}copied`)));
    for (const text of ["first", "second"]) expect((await comment(text, { ...forge[name], ...env })).code).toBe(0);
    expect(forge.comments.map(({ body }) => body)).toEqual([...Array(100).fill(`${MARKER}copied`), `${MARKER}second`]);
  },
);

test.each([
  ["job", 0, 1, /^$/],
  ["fork", 0, 0, /only in the job's summary/],
  ["expired", 1, 0, /HTTP status 401/],
])("with a %s token, GitHub's summary has the plan, and the exit code is %d", async (token, code, posted, said) => {
  const [forge, summary] = [await fakeForge(), privateFile("summary", "")];
  const outcome = await comment("the plan", { ...forge.GitHub, GITHUB_TOKEN: token, GITHUB_STEP_SUMMARY: summary });
  expect(outcome).toMatchObject({ code, stderr: expect.stringMatching(said) });
  expect([fs.readFileSync(summary, "utf8"), forge.comments.length]).toEqual(["the plan\n", posted]);
});

test("a refusal is a failure where no summary has the plan", async () => {
  expect((await comment("the plan", { ...(await fakeForge()).GitHub, GITHUB_TOKEN: "fork" })).code).toBe(1);
});

test("on GitLab the log has the plan, and only a fork may lack the token", async () => {
  const env = { ...(await fakeForge()).GitLab, GITLAB_TOKEN: "" };
  expect(await comment("the plan", { ...env, CI_PROJECT_ID: "9" })).toMatchObject({ code: 0, stdout: "the plan\n" });
  expect(await comment("the plan", env)).toMatchObject({ code: 1, stderr: expect.stringContaining("GITLAB_TOKEN") });
});

test("the plans of many stacks are cut to fit GitHub's comment", async () => {
  const forge = await fakeForge();
  expect((await comment("x".repeat(80_000), forge.GitHub)).code).toBe(0);
  expect(forge.comments[0].body).toContain("cut short");
});

test.each(["CI_SERVER_TLS_CA_FILE", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"])("it trusts the CA in %s", async (name) => {
  const pair = await selfSigned([], ["127.0.0.1"], 1);
  const forge = await fakeForge(pair);
  expect((await comment("plan", forge.GitLab)).stderr).toMatch(/^GET \S+ failed: self-signed certificate/);
  expect((await comment("plan", { ...forge.GitLab, [name]: privateFile("ca.pem", pair.certificate) })).code).toBe(0);
});

test("it goes through the runner's proxy, unless NO_PROXY names the forge", async () => {
  const pair = await selfSigned([], ["127.0.0.1"], 1);
  const forge = await fakeForge(pair);
  const tunnels = [];
  const proxy = http.createServer().on("connect", ({ url }, client) => {
    tunnels.push(url);
    const server = net.connect(new URL(forge.GitLab.CI_API_V4_URL).port, "127.0.0.1");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    for (const socket of [client, server]) socket.on("error", () => undefined);
    client.pipe(server).pipe(client);
  });
  const env = {
    ...forge.GitLab,
    SSL_CERT_FILE: privateFile("ca.pem", pair.certificate),
    HTTPS_PROXY: `http://${await listen(proxy)}`,
  };
  expect([(await comment("plan", { ...env, NO_PROXY: "127.0.0.1" })).code, tunnels.length]).toEqual([0, 0]);
  expect([(await comment("plan", env)).code, tunnels.length]).toEqual([0, 3]);
});
