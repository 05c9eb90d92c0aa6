// A stack for real machines asks for more than two cores can run, and for servers that the lab cannot reach.
import { type Data, dig, isData } from "../lib/data";
import { GATEWAY } from "./paths";

const isInLab = (settings: unknown): boolean => JSON.stringify(settings).includes(GATEWAY);

const entriesOf = (value: unknown): [string, unknown][] => Object.entries(isData(value) ? value : {});

/** Changes the cluster in place, and says what it changed. */
function fitCluster(cluster: Data, inherited: unknown, path: string): string[] {
  const notes: string[] = [];
  const setting = (...keys: string[]): unknown => dig(cluster, ...keys) ?? dig(inherited, ...keys);
  if (setting("protect") !== false) notes.push(`${path}.protect is off`);
  cluster.protect = false;
  if (setting("controlPlane", "replicas") !== 1) notes.push(`${path}.controlPlane has one machine`);
  // A control plane of one cannot give up its only machine first.
  cluster.controlPlane = { ...(cluster.controlPlane as Data | undefined), replicas: 1, maxSurge: undefined };
  for (const [name, pool] of entriesOf(cluster.workers))
    if (isData(pool) && Number(pool.replicas) > 1) {
      pool.replicas = 1;
      notes.push(`${path}.workers.${name} has one machine`);
    }
  if (cluster.backup && !isInLab(cluster.backup)) {
    delete cluster.backup;
    notes.push(`${path}.backup is left out, since its store is outside the lab`);
  }
  for (const [name, unit] of entriesOf(cluster.units))
    if (!isInLab(unit) && dig(unit, "manifests") === undefined) {
      Reflect.deleteProperty(cluster.units as Data, name);
      notes.push(`${path}.units.${name} is left out, since its source is outside the lab`);
    }
  return notes;
}

/** The stack as the lab can run it, and a line for each difference. Clusters on Docker stay as they are. */
export function fitToLab(written: Data): { config: Data; notes: string[] } {
  const { secrets, ...config } = structuredClone(written);
  const defaults = config.workloadClusterDefaults;
  const clusters: [path: string, cluster: unknown, inherited?: unknown][] = [
    ["cluster", config.cluster],
    ["workloadClusterDefaults", defaults],
    ...entriesOf(config.workloadClusters).map(([name, cluster]): [string, unknown, unknown] => [
      `workloadClusters.${name}`,
      cluster,
      defaults,
    ]),
  ];
  const notes = clusters.flatMap(([path, cluster, inherited]) =>
    isData(cluster) && (cluster.infrastructure ?? dig(inherited, "infrastructure") ?? "capd") !== "capd"
      ? fitCluster(cluster, inherited, path)
      : [],
  );
  if (notes.length === 0) return { config: written, notes };
  const used = entriesOf(secrets).filter(([name]) => JSON.stringify(config).includes(`"secret":"${name}"`));
  return { config: { ...config, secrets: Object.fromEntries(used) }, notes };
}
