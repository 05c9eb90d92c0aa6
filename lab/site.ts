import fs from "node:fs";
import { clustersOf, type Stack } from "../components/model/stack";
import { mergeLevels } from "../components/platform/bases";
import { findStackFile, loadStack, NAMESPACE, readLevels, stackFileNamed } from "../components/platform/project";
import { controllersFor } from "../components/units/order";
import { type Data, dig, mapValues, merge, unique, when } from "../lib/data";
import { CoppiceError } from "../lib/errors";
import { readText, writeAtomically } from "../lib/files";
import { log } from "../lib/progress";
import { DEFAULT_KUBERNETES } from "../lib/releases";
import { parseYaml, toYaml } from "../lib/yaml";
import { ETCD_TAG, KUBERNETES, type Part } from "./catalogue";
import { fitToLab } from "./fit";
import { GATEWAY } from "./paths";
import type { LabProvider } from "./provider";
import { PROVIDERS, providersOf } from "./providers";

const providerOf = (cluster: unknown): LabProvider | undefined => PROVIDERS[dig(cluster, "infrastructure") as string];

function onLab(cluster: unknown, defaults?: unknown): Data {
  const common = merge({ network: { cni: "none" }, kubeadm: { etcdImageTag: ETCD_TAG } }, cluster ?? {}) as Data;
  const inherited = merge(defaults, common) as Data;
  return providerOf(inherited)?.adaptCluster(common, inherited) ?? common;
}

/** A stack's settings for the lab, which to Coppice is an air-gapped site with a mirror and its own node image. */
export function forLab(config: Data): Data {
  const site = {
    mirror: { registries: { "*": { url: `http://${GATEWAY}:5000` } } },
    bootstrap: dig(config, "bootstrap", "kubeconfig")
      ? {}
      : { image: `lab/node:${DEFAULT_KUBERNETES}`, etcdImageTag: ETCD_TAG, network: { cni: "none" } },
    // The lab cannot build notification-controller, and builds helm-controller only for a stack that has a chart.
    flux: { components: ["source", "kustomize", ...when(JSON.stringify(config).includes('"chart":'), "helm")] },
  };
  const adapted = {
    ...(merge(site, config) as Data),
    cluster: onLab(config.cluster),
    workloadClusters: mapValues((config.workloadClusters ?? {}) as Data, (cluster) =>
      onLab(cluster, config.workloadClusterDefaults),
    ),
  };
  return providerOf(config.cluster)?.adaptStack?.(adapted) ?? adapted;
}

function refuseUnsupported(stack: Stack): void {
  const unsupported = clustersOf(stack).find(
    ({ settings: { infrastructure, distribution }, controlPlane }) =>
      !PROVIDERS[infrastructure] ||
      distribution !== "kubeadm" ||
      !(infrastructure === "capd" ? KUBERNETES : [DEFAULT_KUBERNETES]).includes(controlPlane.version),
  );
  if (unsupported)
    throw new CoppiceError(
      `The lab runs kubeadm ${DEFAULT_KUBERNETES} (on capd, ${KUBERNETES.join(" or ")}), and the cluster ${unsupported.name} is something else. It needs Docker or a real site.`,
    );
}

function partsFor(stack: Stack): Part[] {
  const clusters = clustersOf(stack);
  const units = [stack.settings.bootstrap.units, ...clusters.map(({ settings }) => settings.units)];
  return unique<Part>([
    "cluster",
    ...when<Part>(units.flatMap(controllersFor).includes("helm"), "helm"),
    ...clusters.flatMap((cluster) => [
      ...when<Part>(cluster.controlPlane.version !== DEFAULT_KUBERNETES, "previousKubernetes"),
      ...when<Part>(cluster.carriedAnnotations.length > 0, "kyverno"),
      ...when<Part>(cluster.settings.backup, "backup"),
    ]),
  ]);
}

/** Writes a stack file, keeping what Pulumi itself has put in it. */
export function writeStack(name: string, config: Data, root?: string): void {
  const { file } = stackFileNamed(name, root);
  const existing = fs.existsSync(file) ? (parseYaml(readText(file), file) as Data) : {};
  const prefixed = Object.fromEntries(Object.entries(config).map(([key, value]) => [NAMESPACE + key, value]));
  writeAtomically(file, toYaml({ ...existing, config: prefixed }));
}

/** Derives `<name>-lab` from a stack, and says what it needs of the lab. */
export function deriveStack(name: string): { name: string; parts: Part[]; providers: LabProvider[] } {
  const source = findStackFile(name);
  refuseUnsupported(loadStack(source).stack);
  const derived = `${source.name}-lab`;
  const { config, notes } = fitToLab(mergeLevels(readLevels(source).map((level) => level.config)));
  for (const note of notes) log(`In ${derived}, ${note}.`);
  // It is read before it is adapted, since the lab's settings name files that may not have been built yet.
  writeStack(derived, config);
  const { stack } = loadStack(stackFileNamed(derived));
  writeStack(derived, forLab(config));
  const infrastructures = unique(clustersOf(stack).map(({ settings }) => settings.infrastructure));
  return { name: derived, parts: partsFor(stack), providers: providersOf(infrastructures) };
}
