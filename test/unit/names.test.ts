import { parseStack } from "../../components/platform/parse";
import { privateFile } from "../../lib/files";
import { secretNamesIn } from "../../lib/secrets";
import { config, problems, secretsNamed, stackOf } from "../support/stacks";

/** Names of settings that were once treated in a way of their own at any depth, and one that every object inherits. */
const NAMES =
  "image values patch patches labels files workers folder hosts ca content secrets secret file constructor".split(" ");

const chart = { repository: "https://charts.example.net", chart: "web", version: "1.0.0" };
const plainly = (value, name) => JSON.parse(JSON.stringify(value).replaceAll('"plain"', JSON.stringify(name)));

describe.each(NAMES)("the name %s", (name) => {
  const parse = (written) => parseStack(plainly({ cluster: { infrastructure: "capd" }, ...written }, name)).stack;

  test("is merged as a pool, and its blanks are dropped", () => {
    const [edge] = parse({
      workloadClusterDefaults: { infrastructure: "capd", workers: { plain: { replicas: 3, nodeLabels: { a: "b" } } } },
      workloadClusters: { plain: { workers: { plain: { maxSurge: null, nodeLabels: { plain: null } } } } },
    }).workloads;
    expect(edge.workers).toMatchObject([{ name, replicas: 3, maxSurge: 1, nodeLabels: { a: "b", [name]: "" } }]);
  });

  test("has its files read and its secrets found as a unit", () => {
    const unit = { helm: { ...chart, credentials: { secret: "login" } }, values: { file: privateFile("v", "a: 1") } };
    const { settings } = parse({
      cluster: { infrastructure: "capd", units: { plain: unit }, kubeletArgs: { plain: "x" } },
      secrets: secretsNamed("login"),
    });
    expect([settings.cluster.units[name].values, secretNamesIn(settings)]).toEqual([{ a: 1 }, ["login"]]);
  });

  test("is merged as a key of a chart's values", () => {
    const [edge] = parse({
      workloadClusterDefaults: { infrastructure: "capd", units: { web: { helm: chart, values: { plain: { a: 1 } } } } },
      workloadClusters: { edge: { units: { web: { values: { plain: { b: null } } } } } },
    }).workloads;
    expect(edge.settings.units.web.values).toEqual({ [name]: { a: 1, b: null } });
  });

  test("has its secret checked as a host", () => {
    const host = config("capm3-kubeadm").cluster.capm3.hosts["server-1"];
    const hosts = { "server-1": null, [name]: { ...host, bmc: { ...host.bmc, credentials: { secret: "gone" } } } };
    expect(problems("capm3-kubeadm", { cluster: { capm3: { hosts } } })).toEqual([
      expect.stringContaining(`hosts.${name}.bmc.credentials: names the secret gone`),
    ]);
  });
});

test("a label named file is no file, even below a pool named patches", () => {
  const workers = { patches: { nodeLabels: { file: "x" } } };
  expect(stackOf("capd", { cluster: { workers } }).management.workers.at(-1).nodeLabels).toEqual({ file: "x" });
});

test("a blank means the same as null and as the empty text that Pulumi hands over", () => {
  const read = (blank) =>
    parseStack({
      cluster: {
        infrastructure: "capd",
        version: blank,
        workers: { a: blank },
        files: [{ path: "/etc/x", content: blank, permissions: blank }],
        controlPlane: { taints: [{ key: "a", value: blank, effect: "PreferNoSchedule" }] },
        backup: {
          s3: {
            endpoint: "s3.example.net",
            bucket: "etcd",
            folder: blank,
            accessKey: { secret: "a" },
            secretKey: { secret: "a" },
          },
        },
      },
      secrets: secretsNamed("a"),
    }).stack.settings.cluster;
  expect(read(null)).toEqual(read(""));
  expect(read(null)).toMatchObject({
    workers: { a: { replicas: 1 } },
    files: [{ content: "" }],
    backup: { s3: { folder: "" } },
  });
});
