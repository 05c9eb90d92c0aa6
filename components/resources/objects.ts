import { existsSync } from "node:fs";
import type { local } from "@pulumi/command";
import { getVersion } from "@pulumi/kubernetes/utilities";
import * as pulumi from "@pulumi/pulumi";
import { type Data, merge, sha256, unique } from "../../lib/data";
import { cachePath, writeAtomically } from "../../lib/files";
import {
  FIELD_MANAGER,
  forApply,
  groupOf,
  idOf,
  isCrd,
  isObject,
  type KubeObject,
  type Strings,
  typeOf,
} from "../../lib/objects";
import { podOf, SECRET_CHECKSUM } from "../../lib/pods";
import { isCustom, WAVE, waveOf } from "../../lib/waves";
import type { Infrastructure } from "../model/infrastructure";
import { type Connection, timeoutIn } from "./connection";
import { step } from "./step";

export interface ApplyOptions {
  readonly parent: pulumi.Resource;
  /** Names the Command that applies the CRDs among the objects. */
  readonly release?: string;
  /** What all the objects wait for. */
  readonly dependsOn?: pulumi.Resource[];
  /** What the certificates, and all that comes after them, wait for. */
  readonly certificatesAfter?: pulumi.Resource[];
  readonly kinds?: Infrastructure["kinds"];
  readonly optionsFor?: (item: KubeObject) => pulumi.CustomResourceOptions;
  /** A step has already applied the objects and waited for them. */
  readonly areRunning?: boolean;
  /** Create the objects, and from then on neither change nor delete them. */
  readonly handOver?: (item: KubeObject) => boolean;
}

/** A URN holds the API version. With these aliases, moving a kind to another version never deletes the live object. */
const API_VERSIONS = ["v1alpha1", "v1alpha3", "v1beta1", "v1beta2", "v1", "v2"];

const typeToken = (group: string, version: string, kind: string): string =>
  `kubernetes:${group || "core"}/${version}:${kind}`;

function awaitAnnotations(item: KubeObject): Strings {
  // These become ready only once the Deployment that comes after them runs.
  if (["Service", "PersistentVolumeClaim"].includes(item.kind)) return { "pulumi.com/skipAwait": "true" };
  if (item.kind === "Certificate") return { "pulumi.com/waitFor": "condition=Ready" };
  // A webhook's Deployment is Available before cert-manager has made the API server trust it.
  if (item.kind.endsWith("WebhookConfiguration"))
    return { "pulumi.com/waitFor": "jsonpath={.webhooks[0].clientConfig.caBundle}" };
  // In the foreground, the garbage collector would take a machine's server away before the machine is drained.
  if (groupOf(item).endsWith("cluster.x-k8s.io")) return { "pulumi.com/deletionPropagationPolicy": "background" };
  return {};
}

function inputsOf(original: KubeObject, manager: pulumi.Input<string>, { areRunning }: ApplyOptions): Data {
  const item = structuredClone(forApply(original));
  const pod = podOf(item)?.metadata?.annotations as Record<string, pulumi.Input<string>> | undefined;
  if (pod?.[SECRET_CHECKSUM]) pod[SECRET_CHECKSUM] = pulumi.secret(pod[SECRET_CHECKSUM]);
  const annotations = {
    ...item.metadata.annotations,
    // For an object that exists, Pulumi's wait can record its copy from before the change, and then always previews one.
    ...(areRunning ? {} : awaitAnnotations(item)),
    "pulumi.com/patchFieldManager": manager,
    "pulumi.com/patchForce": "true",
  };
  return {
    ...item,
    metadata: { ...item.metadata, annotations },
    ...(item.kind === "Secret" && item.data !== undefined && { data: pulumi.secret(item.data) }),
  };
}

class KubernetesObject extends pulumi.CustomResource {
  constructor(
    connection: Connection,
    item: KubeObject,
    manager: pulumi.Input<string>,
    options: ApplyOptions,
    opts: pulumi.CustomResourceOptions,
  ) {
    const { controllerFields = [], deletesSlowly = false } = options.kinds?.[item.kind] ?? {};
    const [group, version] = [groupOf(item), item.apiVersion.replace(/.*\//, "")];
    const limit = `${timeoutIn(connection).seconds}s`;
    const defaults: pulumi.CustomResourceOptions = {
      provider: connection.provider,
      version: getVersion(),
      deletedWith: connection.deletedWith,
      aliases: isCustom(item)
        ? API_VERSIONS.filter((other) => other !== version).map((other) => ({
            type: typeToken(group, other, item.kind),
          }))
        : [],
      additionalSecretOutputs: item.kind === "Secret" ? ["data"] : [],
      ignoreChanges: [...controllerFields],
      // Deleting these means waiting for machines.
      customTimeouts: {
        create: limit,
        update: limit,
        delete: deletesSlowly || ["Cluster", "MachineDeployment"].includes(item.kind) ? "6h" : limit,
      },
    };
    const name = [connection.name, item.metadata.namespace, item.metadata.name].filter(Boolean).join("/");
    super(typeToken(group, version, item.kind), name, inputsOf(item, manager, options), { ...defaults, ...opts });
  }
}

/**
 * CRDs are megabytes, and Pulumi would keep each three times and rewrite them at every step. So one Command applies
 * them, from a file in the cache that this run writes, and nothing ever deletes them.
 */
function applyCrds(
  connection: Connection,
  crds: readonly KubeObject[],
  { parent, release = "", dependsOn = [], handOver }: ApplyOptions,
): local.Command {
  const json = JSON.stringify(crds);
  const digest = sha256(json);
  if (!existsSync(cachePath("crds", digest))) writeAtomically(cachePath("crds", digest), json);
  const input = { credentials: connection.credentials, release, digest, timeout: timeoutIn(connection) };
  const frozen = handOver !== undefined && crds.every(handOver);
  return step(
    `${connection.name}/crds/${release}`,
    { create: "crds", input, frozen },
    { parent, dependsOn: [connection.provider, ...dependsOn] },
  );
}

/**
 * Registers one resource for each object, in waves. Returns the last wave, which comes after all the others, and the
 * workloads: what needs a controller in order to be deleted must depend on it directly.
 */
export function applyObjects(
  connection: Connection,
  objects: readonly KubeObject[],
  options: ApplyOptions,
): pulumi.Resource[] {
  const { parent, optionsFor, handOver, certificatesAfter = [] } = options;
  const crds = objects.some(isCrd) ? applyCrds(connection, objects.filter(isCrd), options) : undefined;
  const crdsApplied = crds ? [crds] : [];
  if (crds)
    for (const crd of objects.filter(isCrd))
      connection.crds.set(`${String(crd.spec?.names?.kind)}.${String(crd.spec?.group)}`, crds);

  const register = (item: KubeObject, dependsOn: pulumi.Resource[]): pulumi.Resource => {
    // A preview would try a custom resource against CRDs that are about to change. An unknown input skips that.
    const definition = connection.crds.get(typeOf(item));
    const manager = definition ? pulumi.unsecret(definition.stdout.apply(() => FIELD_MANAGER)) : FIELD_MANAGER;
    const handedOver = handOver?.(item) ? { ignoreChanges: ["*"], retainOnDelete: true } : {};
    return new KubernetesObject(connection, item, manager, options, {
      parent,
      dependsOn,
      ...handedOver,
      ...optionsFor?.(item),
    });
  };

  const rest = objects.filter((item) => !isCrd(item));
  const waves = unique(rest.map(waveOf)).sort((a, b) => a - b);
  let workloads: pulumi.Resource[] = [];
  const last = waves.reduce((previous, wave) => {
    const dependsOn = wave >= WAVE.certificate ? [...previous, ...crdsApplied, ...certificatesAfter] : previous;
    const registered = rest.filter((item) => waveOf(item) === wave).map((item) => register(item, dependsOn));
    if (wave === WAVE.workload) workloads = registered;
    return registered;
  }, options.dependsOn ?? []);
  return unique([...last, ...workloads, ...crdsApplied]);
}

export interface WrittenOptions extends Pick<ApplyOptions, "parent" | "dependsOn" | "optionsFor"> {
  /** Steps that may bring the objects' CRDs, namespaces or rights. While one is due, a preview makes no dry run. */
  readonly steps: readonly local.Command[];
  /** Lower stages are applied first. */
  readonly stageOf: (item: KubeObject) => number;
}

/** A user's kinds may have any of these. */
const LIKELY_VERSIONS = ["v1", "v2", "v3"].flatMap((major) =>
  ["", "alpha1", "alpha2", "alpha3", "alpha4", "beta1", "beta2", "beta3"].map((level) => major + level),
);

/** Registers objects that a user wrote. Unlike a release's, their CRDs are resources too, and so are deleted. */
export function applyWritten(
  connection: Connection,
  objects: readonly KubeObject[],
  { parent, dependsOn: first = [], optionsFor, steps, stageOf }: WrittenOptions,
): pulumi.Resource[] {
  const register = (item: KubeObject, dependsOn: pulumi.Resource[]): pulumi.Resource => {
    const outputs = [...steps, connection.crds.get(typeOf(item))].flatMap((command) => command?.stdout ?? []);
    const manager = pulumi.unsecret(pulumi.all(outputs).apply(() => FIELD_MANAGER));
    // These become ready only with what comes after them, or with a controller that the cluster may not have.
    const isPassive = ["Service", "PersistentVolumeClaim", "Ingress"].includes(item.kind);
    const annotations = { ...(isPassive && { "pulumi.com/skipAwait": "true" }), ...item.metadata.annotations };
    const aliases = LIKELY_VERSIONS.filter((version) => version !== item.apiVersion.replace(/.*\//, "")).map(
      (version) => ({ type: typeToken(groupOf(item), version, item.kind) }),
    );
    return new KubernetesObject(
      connection,
      { ...item, metadata: { ...item.metadata, annotations } },
      manager,
      { parent, areRunning: true },
      { parent, dependsOn, aliases, ...optionsFor?.(item) },
    );
  };
  return unique(objects.map(stageOf))
    .sort((a, b) => a - b)
    .reduce(
      (previous, stage) => objects.filter((item) => stageOf(item) === stage).map((item) => register(item, previous)),
      first,
    );
}

/** Merges a patch into each of some objects, by its ID. */
export const patching =
  (patches: Readonly<Record<string, Data>>): pulumi.ResourceTransformation =>
  ({ props, opts }) => {
    const patch = isObject(props) ? patches[idOf(props)] : undefined;
    return patch && { props: merge(props, patch) as Data, opts };
  };
