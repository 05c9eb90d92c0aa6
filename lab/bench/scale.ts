import { type Comparison, cost, logged, ROUNDS } from "./measure";
import { pulumi, STACK, withStack } from "./stack";

const [FEW, MANY] = [50, 200];
/** Linear growth, and a tenth for noise. */
const TARGET = 4.4;

const COMMANDS = {
  render: [process.execPath, "bin/coppice.js", "render", STACK],
  preview: pulumi("preview"),
};

type Costs = Awaited<ReturnType<typeof cost>>[];

/** A stack that is not deployed yet, so that a preview has every object to create. */
function costsOf(name: keyof typeof COMMANDS, clusters: number): Promise<Costs> {
  const edge = { infrastructure: "capd", network: { cni: "calico" }, workers: { default: { replicas: 3 } } };
  const workloadClusters = Object.fromEntries(Array.from({ length: clusters }, (_, n) => [`edge-${n}`, edge]));
  return withStack({ cluster: { infrastructure: "capd" }, workloadClusters }, async (env) => {
    // Fills the cache of parsed releases.
    await logged(COMMANDS.render, { env });
    const costs: Costs = [];
    while (costs.length < ROUNDS) costs.push(await cost(`${name} of ${clusters}`, COMMANDS[name], { env }));
    return costs;
  });
}

/** Time and memory must grow no faster than the number of workload clusters. */
export async function scale(): Promise<Comparison[]> {
  const comparisons: Comparison[] = [];
  for (const name of ["render", "preview"] as const) {
    const [few, many] = [await costsOf(name, FEW), await costsOf(name, MANY)];
    for (const unit of ["seconds", "megabytes"] as const)
      comparisons.push({
        what: `${name} of ${MANY} / of ${FEW} workload clusters, ${unit}`,
        measured: many.map((item) => item[unit]),
        baseline: few.map((item) => item[unit]),
        target: TARGET,
      });
  }
  return comparisons;
}
