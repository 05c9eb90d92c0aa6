import { planMarkdown } from "../../components/plan/markdown";
import { managementObjects, renderStack } from "../../components/platform/objects";
import { parseStack, restoreStack } from "../../components/platform/parse";
import { openSession } from "../../components/platform/session";
import { changedSecretValues } from "../../components/units/changed-secrets";
import { fromBase64 } from "../../lib/data";
import { privateFile } from "../../lib/files";
import { readSecrets, revealFrom, secretNamesIn } from "../../lib/secrets";
import { noUpstream } from "../../lib/upstream";
import { planFor } from "../support/plans";
import { BACKUP, config, find, problems, rendered, secretsNamed } from "../support/stacks";

const chart = (repository, rest) => ({ helm: { repository, chart: "web", version: "1.0.0" }, ...rest });

const URL_SETTINGS = {
  proxy: (url) => ({ proxies: { httpProxy: url } }),
  sync: (url) => ({ flux: { sync: { url } } }),
  chart: (url) => ({ cluster: { units: { web: chart(url) } } }),
  kustomization: (url) => ({ cluster: { units: { web: { kustomization: { url } } } } }),
  registry: (url) => ({ mirror: { registries: { "*": { url } } } }),
  mirror: (url) => ({ mirror: { files: url } }),
};

describe.each([
  "https://me:hunter2@example.net",
  "https://me@example.net:hunter2@example.net:3128",
  "https://:hunter2@example.net",
  "https://me:hunter2/x@example.net",
  "https://me:12/hunter2@example.net",
  "https://me:12#hunter2@example.net",
  "https://first.last:12/hunter2@example.net:3128",
  "https://me:a b?hunter2@example.net",
  "https://CORP\\me:hunter2@example.net",
  "https://CORP/me:hunter2@example.net",
  "https://me%3Ahunter2@example.net",
  " HTTPS://me:hunter2@[::1]:3128",
  "https:/me:hunter2@example.net",
  "me:hunter2@example.net:3128",
  "example.net:3128:me:hunter2",
  "https://example.net/x?password=hunter2",
])("the password in %s", (url) => {
  test("is refused in every URL, and not repeated", () => {
    const backup = { cluster: { backup: { s3: { ...BACKUP.s3, endpoint: url } } }, secrets: secretsNamed("a", "b") };
    const image = { cluster: { capm3: { image: { url } } } };
    const cases = [
      ...Object.values(URL_SETTINGS).map((setting) => ["capd", setting(url)]),
      ["capd", backup],
      ["capm3-rke2", image],
    ];
    for (const [name, changes] of cases) {
      const text = problems(name, changes).join();
      expect(text).toContain("must not hold a password");
      expect(text).not.toContain("hunter2");
    }
  });

  test("is not repeated from a wrong place either", () => {
    const text = problems("capd", {
      mirror: { registries: { [url]: {} } },
      proxies: { noProxy: [url] },
      cluster: { version: url },
    }).join();
    expect(text).toContain("cluster.version");
    expect(text).not.toContain("hunter2");
  });
});

test("a stored stack with a password that is refused today can still be destroyed", () => {
  const httpProxy = "http://me@example.net:hunter2@proxy.example.net:3128";
  expect(restoreStack({ cluster: { infrastructure: "capd" }, proxies: { httpProxy } }).management.proxy.http).toBe(
    httpProxy,
  );
});

test.each([
  "https://deploy@example.net/x",
  "https://CORPSVCPROXYUSER@example.net/x",
  "https://svcDeploymentRobot01@example.net/x",
  "https://contoso-platform-team-01@dev.example.net/x",
  "https://example.net:8443/x@v1",
])("%s stays as it is", async (url) => {
  expect(parseStack(config("capd", URL_SETTINGS.sync(url))).warnings).toEqual([]);
  expect(find(await rendered("capd", URL_SETTINGS.sync(url)), "GitRepository").spec.url).toBe(url);
});

test.each(["svck8sproxy01prod", "k8sImagePullServiceUser"])(
  "%s may be a user's name, so it replaces no machine and gets a warning",
  async (user) => {
    const url = `https://${user}@example.net`;
    for (const changes of [URL_SETTINGS.proxy(url), URL_SETTINGS.registry(url)]) {
      const { stack, warnings } = parseStack(config("capd", changes));
      expect([stack.settings.secrets, warnings]).toEqual([{}, [expect.stringContaining("may be a token")]]);
    }
  },
);

describe.each(["ghp_exampleOnly", "0a1b2c3d4e5f6a7b8c9d0a1b"])("the token %s as the user", (token) => {
  const url = `https://${token}@example.net`;
  async function applied(changes) {
    const { stack } = parseStack(config("capd", changes));
    const reveal = revealFrom(readSecrets(stack.settings.secrets, secretNamesIn(stack.settings), "."));
    return managementObjects(await renderStack(stack, noUpstream, reveal));
  }

  test.each(Object.keys(URL_SETTINGS))("of a %s gets a warning, and is in nothing but Secrets", async (kind) => {
    const changes = URL_SETTINGS[kind](url);
    const { warnings } = parseStack(config("capd", changes));
    expect(warnings).toEqual([expect.stringContaining("has a token as its user")]);
    const open = (await applied(changes)).filter((item) => item.kind !== "Secret");
    expect(JSON.stringify([warnings, open, await rendered("capd", changes)])).not.toContain(token);
  });

  test("reaches Flux as the same credentials", async () => {
    const objects = await applied(URL_SETTINGS.sync(url));
    expect(find(objects, "GitRepository").spec).toMatchObject({
      url: "https://example.net",
      secretRef: { name: "flux-system" },
    });
    expect(find(objects, "Secret", "flux-system").stringData).toEqual({ username: token, password: "" });
    expect(find(await applied(URL_SETTINGS.chart(url)), "Secret", "web-login").stringData).toEqual({
      username: token,
      password: token,
    });
  });

  test("is not inherited by a URL of another host", () => {
    const [edge] = parseStack(
      config("capd", {
        workloadClusterDefaults: { infrastructure: "capd", units: { web: chart(url) } },
        workloadClusters: { edge: { units: { web: chart("https://other.example.net") } } },
      }),
    ).stack.workloads;
    expect(edge.settings.units.web.helm.credentials).toBeUndefined();
  });

  test("is there for a step whose input an earlier release stored", () => {
    const { stack, reveal } = openSession({
      format: 1,
      id: "a/b",
      config: config("capd", URL_SETTINGS.proxy(url)),
      secrets: {},
    });
    expect(reveal(stack.management.proxy.http)).toBe(url);
  });
});

test("a credential in a command or a chart's values gets a warning that does not repeat it", () => {
  const cluster = {
    preCommands: ["curl https://me:hunter2@example.net", 'curl "https://$USER:$PASSWORD@example.net"'],
    units: { web: chart("https://example.net", { values: { db: "postgres://me:hunter2@db/x" } }) },
  };
  expect(
    parseStack(config("capd", { cluster })).warnings.map((line) =>
      line.replace(/: has a URL with a credential[^2]*$/, ""),
    ),
  ).toEqual(["cluster.preCommands[0]", "cluster.units.web.values.db"]);
});

test.each([
  ["https://me:hunter2@example.net/$(uname -m)/agent", true],
  ["postgres://me:hunter2$word@db/x", true],
  ["https://$USER:hunter2@example.net", true],
  ["https://example.net/${NAME}?token=hunter2", true],
  ["https://me:${PASSWORD}@example.net", false],
  ["https://me:$(cat /etc/password)@example.net", false],
  ["https://me:{{ .Values.password }}@example.net", false],
  ["https://example.net/x?token=$TOKEN&a=b", false],
  ["https://$HOST:$PORT/x@v1", false],
])("whether a command with %s shows a credential is %s", async (url, isShown) => {
  const changes = { cluster: { preCommands: [`curl "${url}"`] } };
  expect(parseStack(config("capd", changes)).warnings).toHaveLength(Number(isShown));
  const text = planMarkdown("a", await planFor("capd", {}, changes));
  expect([text.includes("hunter2"), text.includes(url)]).toEqual([false, !isShown]);
});

describe.each([
  ["a final newline", (text) => `${text}\n`],
  ["CRLF", (text) => `${text}\n`.replaceAll("\n", "\r\n")],
  ["a byte-order mark", (text) => `\ufeff${text}`],
])("a secret with %s", (_, save) => {
  const clean = { login: "me:pass word ", word: "pass", key: "-----BEGIN\nabc\n-----END" };
  const [login, word, key] = Object.keys(clean).map((secret) => ({ secret }));
  const changes = {
    cluster: {
      backup: { s3: { ...BACKUP.s3, accessKey: word, secretKey: word }, encryptionKey: word },
      capm3: { hostDefaults: { bmc: { credentials: login } } },
      units: {
        web: {
          helm: { ...chart("https://example.net").helm, credentials: login },
          secretValues: { "auth.password": word },
        },
        git: { kustomization: { url: "https://example.net/x", token: word, sops: key } },
      },
    },
    flux: { sync: { url: "ssh://git@example.net/x", identity: key } },
    mirror: { registries: { "*": { url: "https://example.net", credentials: login } } },
    proxies: { httpProxy: word },
    secrets: secretsNamed(...Object.keys(clean)),
  };
  const saved = () => {
    const files = Object.entries(clean).map(([name, value]) => [name, { file: privateFile(name, save(value)) }]);
    return revealFrom(readSecrets(Object.fromEntries(files), Object.keys(clean), "."));
  };

  test("gives the same objects as a clean one", async () => {
    const objects = await rendered("capm3-kubeadm", changes, noUpstream, saved());
    expect(objects).toEqual(await rendered("capm3-kubeadm", changes, noUpstream, revealFrom(clean)));
    expect(find(objects, "Secret", "web-values").stringData).toEqual({ "auth.password": "pass" });
    expect(find(objects, "Secret", "web-login").stringData).toEqual({ username: "me", password: "pass word " });
    expect(find(objects, "Secret", "flux-system").stringData.identity).toBe(`${clean.key}\n`);
  });

  test("reaches a node's file byte for byte", async () => {
    const files = { cluster: { files: [{ path: "/etc/x", contentFrom: key }] }, secrets: secretsNamed("key") };
    const { stringData } = find(await rendered("capd", files, noUpstream, saved()), "Secret");
    expect(Object.values(stringData).map(fromBase64)).toEqual([save(clean.key)]);
  });
});

test("a secret that is blank or not UTF-8 is refused", () => {
  const sources = {
    a: { file: privateFile("a", "\r\n") },
    b: { file: privateFile("b", Buffer.from("\ufeffx", "utf16le")) },
  };
  expect(() => readSecrets(sources, ["a", "b"], ".")).toThrow(
    /^secrets.a: .* is missing or empty\nsecrets.b: .* is not UTF-8/,
  );
});

test("the upgrade names each value of a unit that loses its newline", () => {
  const units = {
    db: { enabled: true, secretValues: { "auth.password": { secret: "a" }, "tls.key": { secret: "b" } } },
  };
  expect(changedSecretValues("edge", units, { a: "word\n", b: "two\nlines\n" })).toEqual([
    expect.stringMatching(/^edge: auth.password of the unit db changes, because the secret a /),
  ]);
});
