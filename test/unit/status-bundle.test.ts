import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { bundleAt } from "../../cli/bundle";
import { excerptOf } from "../../components/status/excerpt";
import { expectedOf } from "../../components/status/expected";
import { HIDDEN, Redactor } from "../../components/status/redact";
import { base64 } from "../../lib/data";
import { scratchFolder } from "../../lib/files";
import { secret } from "../../lib/objects";
import { run } from "../../lib/process";
import { fakeFleet, put } from "../support/fake-fleet";

const knowing = (value) => {
  const redactor = new Redactor();
  redactor.add(value);
  return redactor;
};

test("a secret cannot be decoded from base64, wherever it starts in it", () => {
  const text = (options) => fc.string({ unit: "grapheme", maxLength: 12, ...options });
  fc.assert(
    fc.property(text(), fc.stringMatching(/^[!-~]{6,20}$/), text(), (before, value, after) => {
      const left = knowing(value).text(base64(before + value + after));
      const decoded = left
        .split(HIDDEN)
        .flatMap((piece) => [0, 1, 2, 3].map((skip) => Buffer.from(piece.slice(skip), "base64").toString()));
      expect([left.includes(HIDDEN), decoded.some((piece) => piece.includes(value))]).toEqual([true, false]);
    }),
  );
});

test.each([
  ["in JSON within JSON", 'a"b\\c<d', String.raw`x a\\\"b\\\\c<d y`],
  ["as Go escapes it", "a<b&cd", String.raw`x a\u003cb\u0026cd y`],
  ["in a URL", "p@ss word", "x p%40ss%20word y"],
  ["as the password of a proxy", "http://me:s3%40cret@proxy:3128", "x s3@cret y"],
  ["as the password of a login", "admin:hunter2", "x hunter2 y"],
  ["as a value of clouds.yaml", "clouds:\n  a:\n    auth:\n      password: 'it''s me'\n", "x it's me y"],
  ["as a value of a map on one line", '{"auth": {"username": "a", "password": "hunter2"}}', "x hunter2 y"],
  ["as a line of a file", "first line here\nsecond line here\n", "x second line here y"],
])("a secret is hidden %s", (_, value, text) => {
  expect(knowing(value).text(text)).toBe(`x ${HIDDEN} y`);
});

test("what looks like a secret is hidden though it is not known, and an ordinary line stays", () => {
  const redactor = new Redactor();
  expect(redactor.text("join abcdef.0123456789abcdef via http://me:pw@proxy password=abc")).toBe(
    `join ${HIDDEN} via http://${HIDDEN}@proxy password=${HIDDEN}`,
  );
  const line = 'Get "https://a:6443/apis/cluster.x-k8s.io/v1beta2/namespaces/management/machinedeployments/management"';
  expect(redactor.text(line)).toBe(line);
});

test("an excerpt has none of the places where secrets hide", () => {
  const pod = { containers: [{ name: "manager", image: "a:1", args: ["LEAK"], env: [{ name: "a", value: "LEAK" }] }] };
  const excerpt = excerptOf({
    apiVersion: "v1",
    kind: "Any",
    metadata: { name: "a", annotations: { "kubectl.kubernetes.io/last-applied-configuration": "LEAK" } },
    data: { a: "LEAK" },
    spec: {
      replicas: 2,
      template: { metadata: { annotations: { checksum: "LEAK" } }, spec: pod },
      joinConfiguration: { discovery: { bootstrapToken: { token: "LEAK" } } },
      files: [{ path: "/a", content: "LEAK" }],
      values: { name: "LEAK" },
      image: { url: "LEAK" },
      fieldOfALaterRelease: "LEAK",
    },
    status: { lastAttemptedConfigDigest: "LEAK", history: [{ configDigest: "LEAK", status: "deployed" }] },
  });
  expect(JSON.stringify(excerpt)).not.toContain("LEAK");
  expect(excerpt).toMatchObject({
    spec: { replicas: 2, template: { spec: { containers: [{ image: "a:1" }] } } },
    status: { history: [{ status: "deployed" }] },
  });
});

describe("the archive", () => {
  const [STACK, EARLIER, LIVE] = ["from-the-stack", "from-the-state", "from-a-secret"];

  beforeAll(() => jest.spyOn(console, "error").mockImplementation(() => {}));

  async function sickFleet() {
    const fleet = await fakeFleet("capd", { workloadClusters: { edge: { infrastructure: "capd" } } });
    const namespace = "flux-system";
    const labels = fleet.find("Deployment", "source-").spec.selector.matchLabels;
    const key = fleet.authority.key.split("\n").at(-3);
    const quote = [STACK, EARLIER, LIVE, key].map((value) => `${value} ${base64(`x${value}`)}`).join(" ");
    put(fleet.kube, secret({ name: "made-by-a-controller", namespace }, { value: LIVE }));
    put(fleet.kube, {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "source-1", namespace, labels },
      status: { containerStatuses: [{ name: "manager", restartCount: 1 }] },
    });
    put(fleet.kube, { apiVersion: "v1", kind: "Event", metadata: { name: "e", namespace }, message: `event ${quote}` });
    fleet.change("Cluster", "edge", {
      status: { conditions: [{ type: "Available", status: "False", message: quote }] },
    });
    fleet.kube.onLog = (_, { previous }) => {
      if (!previous) throw new Error("is waiting to start");
      return `panic ${quote}`;
    };
    fleet.kubes.edge.isUp = () => false;
    return { ...fleet, key };
  }

  async function archiveOf(fleet) {
    const file = path.join(scratchFolder(), "bundle.tar.gz");
    fs.writeFileSync(file, "", { mode: 0o644 });
    const observations = await fleet.observe();
    const providers = expectedOf(fleet.rendered)[0].components.flatMap(({ objects }) => objects);
    await bundleAt(file)(
      { ...fleet.sources, observations, providers, report: fleet.judge(observations) },
      { credentials: fleet.sources.credentials, applied: [{ object: secret({ name: "a" }, { a: EARLIER }) }] },
      { values: { a: STACK }, errors: [] },
    );
    return { file, names: await run("tar", ["-tzf", file]), text: await run("tar", ["-xzOf", file]) };
  }

  test("of a sick fleet is private, has what could be read, names what could not, and holds no secret", async () => {
    const fleet = await sickFleet();
    const { file, names, text } = await archiveOf(fleet);
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    for (const name of ["status.json", "objects.json", "conditions.txt", "events.txt", "source-1.manager.previous.log"])
      expect(names).toContain(name);
    for (const part of [`panic ${HIDDEN}`, `event ${HIDDEN}`, "edge: everything: Cannot reach", "is waiting to start"])
      expect(text).toContain(part);
    for (const value of [STACK, EARLIER, LIVE, fleet.key])
      for (const form of [value, base64(`x${value}`).slice(2, 14)]) expect(text).not.toContain(form);
  });

  test("has no log and no event of a cluster whose Secrets cannot be read", async () => {
    const fleet = await sickFleet();
    const list = fleet.kube.list.bind(fleet.kube);
    fleet.kube.list = (type, query) => (type === "Secret" ? Promise.reject(new Error("no KMS")) : list(type, query));
    const { names, text } = await archiveOf(fleet);
    expect(names).not.toMatch(/\.log|events/);
    expect(text).toContain("Secret: no KMS");
  });

  test("is refused at once where it cannot be written", () => {
    expect(() => bundleAt(scratchFolder())).toThrow("is not a plain file");
    expect(() => bundleAt(path.join(scratchFolder(), "no", "a.tar.gz"))).toThrow(/^--bundle: .*ENOENT/);
  });
});
