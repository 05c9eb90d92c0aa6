import { planBetween } from "../../components/plan/plan";
import { merge } from "../../lib/data";
import { rendered } from "./stacks";

/** The plan from a shipped stack with the changes `from`, to the same with `to` as well. */
export const planFor = async (name, from, to, rotated = []) =>
  planBetween(await rendered(name, from), await rendered(name, merge(from, to)), rotated);

/** The same settings on the management cluster and on a workload cluster: its name, and how to put them in a stack. */
export const PLACES = [
  ["management", (settings) => ({ cluster: settings })],
  ["edge", (settings) => ({ workloadClusters: { edge: { infrastructure: "capd", ...settings } } })],
];

export const patchOf = (kind, ...operations) => ({
  target: { kind },
  patch: operations.map(([op, path, value]) => ({ op, path, value })),
});

export const CHART = { helm: { repository: "https://charts.example.net", chart: "storage", version: "1.0.0" } };
export const FOLDER = { kustomization: { url: "https://git.example.net/apps", path: "production" } };
