import path from "node:path";
import { LIMITS } from "../../components/platform/limits";
import { findStackFile, readConfig } from "../../components/platform/project";
import { type Data, dig, lines, merge } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { PACKAGE_ROOT, scratchFolder, writeTree } from "../../lib/files";
import type { Strings } from "../../lib/objects";
import { attempt } from "../../lib/process";
import { toYaml } from "../../lib/yaml";
import { type Comparison, ROUNDS } from "./measure";

const MIB = 1024 * 1024;
const TARGET = 6;
/** The smaller input of each shape is this many times smaller. */
const STEP = 4;

interface Input {
  readonly config: Data;
  readonly files?: Strings;
}

const range = (count: number): number[] => [...Array(Math.floor(count)).keys()];
const named = <T>(count: number, name: string, value: (n: number) => T): Record<string, T> =>
  Object.fromEntries(range(count).map((n) => [`${name}${n}`, value(n)]));

const capd = { infrastructure: "capd" };
const chart = (file: string): Data => ({
  helm: { repository: "https://charts.example.net", chart: "web", version: "1.0.0" },
  values: { file },
});

/** Units whose files of values have this share of the most that a stack's files may have. */
function withValues(share: number, text: (bytes: number, n: number) => string): Input {
  const count = Math.ceil((share * LIMITS.fileBytes) / MIB);
  const units = named(count, "unit", (n) => chart(`values${n}`));
  return { config: { cluster: { ...capd, units } }, files: named(count, "values", (n) => text(MIB - 32, n)) };
}

function withHosts(count: number): Input {
  const shipped = readConfig(findStackFile(path.join(PACKAGE_ROOT, "stacks", "Pulumi.capm3-rke2.yaml")));
  const roles = Object.values(dig(shipped, "cluster", "capm3", "hosts") as Data).map((host) => dig(host, "labels"));
  const hosts = named(count, "server-", (n) => ({
    bootMac: `52:54:00:00:${n.toString(16).padStart(4, "0").replace(/../, "$&:")}`,
    bmc: { address: `redfish-virtualmedia://bmc-${n}.example.net/redfish/v1/Systems/1` },
    labels: { ...(roles[n % roles.length] as Data) },
  }));
  const config = merge(shipped, { cluster: { capm3: { hosts: { file: "hosts" } } } }, ["hosts"]) as Data;
  return { config, files: { hosts: toYaml(hosts) } };
}

/** Each shape at a share of its limit. Above 1 it must be refused. */
const SHAPES: Record<string, (share: number) => Input> = {
  hosts: (share) => withHosts(share * LIMITS.hosts),
  pools(share) {
    const workers = named(LIMITS.poolsInCluster / STEP, "pool", () => ({ replicas: 1 }));
    const workloadClusters = named((share * LIMITS.pools * STEP) / LIMITS.poolsInCluster, "edge", () => ({
      ...capd,
      workers,
    }));
    return { config: { cluster: capd, workloadClusters } };
  },
  clusters: (share) => ({
    config: {
      cluster: capd,
      workloadClusterDefaults: { ...capd, workers: named(LIMITS.pools / LIMITS.workloadClusters, "pool", () => ({})) },
      workloadClusters: named(share * LIMITS.workloadClusters, "edge", () => ({})),
    },
  }),
  labels(share) {
    const workers = named(24, "pool", () => ({}));
    const nodeLabels = named((share * LIMITS.labels) / 25, "example.net/label", (n) => `value${n}`);
    return { config: { cluster: { ...capd, workers, nodeLabels } } };
  },
  "values, as keys": (share) =>
    withValues(share, (bytes, unit) => lines(...range(bytes / 16).map((n) => `key${unit}${100_000 + n}: abc`))),
  "values, as a list": (share) => withValues(share, (bytes, unit) => `list: [${`${unit},`.repeat(bytes / 2)}]\n`),
  "inherited values": (share) => ({
    config: {
      cluster: capd,
      workloadClusterDefaults: { ...capd, units: { web: chart("values") } },
      workloadClusters: named((share * LIMITS.bytes) / MIB, "edge", () => ({})),
    },
    files: { values: lines(...range(60_000).map((n) => `key${100_000 + n}: abcd`)) },
  }),
};

function stackFileOf({ config, files }: Input): string {
  const folder = scratchFolder();
  const keys = Object.fromEntries(Object.entries(config).map(([key, value]) => [`coppice:${key}`, value]));
  writeTree(folder, { ...files, "stack.yaml": toYaml({ config: keys }) });
  return path.join(folder, "stack.yaml");
}

/** The processor time of one `validate`, which other work on the machine disturbs less than it does the clock. */
async function processorSeconds(file: string, isValid = true): Promise<number> {
  const script = 'TIMEFORMAT="%U %S"; time "$@"';
  const command = [process.execPath, path.join(PACKAGE_ROOT, "dist", "cli", "main.js"), "validate", file];
  const { code, stderr } = await attempt("bash", ["-c", script, "bash", ...command], { env: { LC_ALL: "C" } });
  if (isValid ? code !== 0 : !stderr.includes("limit"))
    throw new CoppiceError(`validate should ${isValid ? "accept" : "refuse"} ${file}: ${stderr.slice(0, 500)}`);
  const [user = NaN, system = NaN] = (stderr.trim().split("\n").at(-1) ?? "").split(" ").map(Number);
  return user + system;
}

/** The largest input of each shape against a shipped stack and against a smaller one, taking turns. */
export async function validate(): Promise<Comparison[]> {
  const shipped = path.join(PACKAGE_ROOT, "stacks", "Pulumi.capm3-rke2.yaml");
  const series = (share: number, shape: (share: number) => Input): { file: string; seconds: number[] } => ({
    file: stackFileOf(shape(share)),
    seconds: [],
  });
  const runs = Object.entries(SHAPES).map(([name, shape]) => ({
    name,
    small: series(1 / STEP, shape),
    large: series(1, shape),
    beyond: series(1.1, shape),
  }));
  const baseline: number[] = [];
  while (baseline.length < ROUNDS) {
    baseline.push(await processorSeconds(shipped));
    for (const { small, large, beyond } of runs)
      for (const run of [small, large, beyond]) run.seconds.push(await processorSeconds(run.file, run !== beyond));
  }
  return runs.flatMap(({ name, small, large, beyond }) => [
    { what: `validate, most ${name} / capm3-rke2, processor s`, measured: large.seconds, baseline, target: TARGET },
    { what: `  the same / 1 in ${STEP} of them`, measured: large.seconds, baseline: small.seconds, target: STEP },
    { what: "  refusing a tenth more / capm3-rke2", measured: beyond.seconds, baseline, target: 2 },
  ]);
}
