import fs from "node:fs";
import { carriedKeysOf } from "../components/node-annotations/metadata";
import { findStackFile, loadStack, NAMESPACE, ownKeys, stackFileNamed } from "../components/platform/project";
import { clustersOf, type Stack } from "../components/platform/stack";
import { controllersFor } from "../components/units/order";
import { type Data, dig, mapValues, merge, unique, when } from "../lib/data";
import { CoppiceError } from "../lib/errors";
import { readText, writeAtomically } from "../lib/files";
import { DEFAULT_KUBERNETES } from "../lib/releases";
import { parseYaml, toYaml } from "../lib/yaml";
import { ETCD_TAG, KUBERNETES, type Part } from "./catalogue";
import { GATEWAY, SOCKET } from "./paths";

function onLabImages(cluster: unknown, version: string): unknown {
  return merge(
    {
      network: { cni: "none" },
      kubeadm: { etcdImageTag: ETCD_TAG },
      capd: {
        image: `lab/node:${version}`,
        dockerSocket: SOCKET,
        loadBalancerImage: { repository: "lab", tag: "latest" },
      },
    },
    cluster,
  );
}

/** A stack's settings for the lab, which to Coppice is an air-gapped site with a mirror and its own node image. */
export function forLab(config: Data): Data {
  const versionOf = (cluster: unknown): string =>
    ((dig(cluster, "version") ?? DEFAULT_KUBERNETES) as string).replace(/^v?/, "v");
  const site = {
    mirror: { registries: { "*": { url: `http://${GATEWAY}:5000` } } },
    bootstrap: dig(config, "bootstrap", "kubeconfig")
      ? {}
      : { image: `lab/node:${DEFAULT_KUBERNETES}`, etcdImageTag: ETCD_TAG, network: { cni: "none" } },
    // The lab cannot build notification-controller, and builds helm-controller only for a stack that has a chart.
    flux: { components: ["source", "kustomize", ...when(JSON.stringify(config).includes('"chart":'), "helm")] },
  };
  const workloads = mapValues((config.workloadClusters ?? {}) as Data, (cluster) =>
    onLabImages(cluster ?? {}, versionOf(merge(config.workloadClusterDefaults, cluster ?? {}))),
  );
  return {
    ...(merge(site, config) as Data),
    cluster: onLabImages(config.cluster, versionOf(config.cluster)),
    workloadClusters: workloads,
  };
}

function partsFor(stack: Stack): Part[] {
  const clusters = clustersOf(stack);
  const unsupported = clusters.find(
    ({ settings, controlPlane }) =>
      settings.infrastructure !== "capd" ||
      settings.distribution !== "kubeadm" ||
      !KUBERNETES.includes(controlPlane.version),
  );
  if (unsupported)
    throw new CoppiceError(
      `The lab runs capd with kubeadm ${KUBERNETES.join(" or ")}, and the cluster ${unsupported.name} is something else. Install Docker.`,
    );
  const units = [stack.settings.bootstrap.units, ...clusters.map(({ settings }) => settings.units)];
  return unique<Part>([
    "cluster",
    ...when<Part>(units.flatMap(controllersFor).includes("helm"), "helm"),
    ...clusters.flatMap((cluster) => [
      ...when<Part>(cluster.controlPlane.version !== DEFAULT_KUBERNETES, "previousKubernetes"),
      ...when<Part>(carriedKeysOf(cluster).length > 0, "kyverno"),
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

/** Derives `<name>-lab` from a stack, and says which parts of the lab it needs. */
export function deriveStack(name: string): { name: string; parts: Part[] } {
  const source = findStackFile(name);
  const parts = partsFor(loadStack(source).stack);
  const derived = `${source.name}-lab`;
  writeStack(derived, forLab(ownKeys(dig(parseYaml(readText(source.file), source.file), "config") as Data)));
  return { name: derived, parts };
}
