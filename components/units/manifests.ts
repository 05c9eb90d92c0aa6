// A unit of plain objects. Flux applies only what a server gives it, so Pulumi applies these.
import { base64, type Data, dig, isData, mapValues, nonEmpty, pick, plain } from "../../lib/data";
import { CoppiceError, messageOf } from "../../lib/errors";
import { applyPatches, patchesFrom } from "../../lib/kustomize";
import { componentOf, idOf, isObject, type KubeObject, nameOf, ownedBy, type Strings, typeOf } from "../../lib/objects";
import { type Problem, problemIf, warningIf } from "../../lib/schema";
import { placeholders, type Reveal } from "../../lib/secrets";
import { parseDocuments } from "../../lib/yaml";
import { isEncrypted } from "../flux/sops";
import type { Unit } from "../model/settings/units";
import { isNamespaced } from "./scope";

const COMPONENT = "manifests";
const HIDDEN = "<secret in the manifests>";
const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;

/** What `kubectl get` adds to an object. The annotation repeats all of it, a Secret's values included. */
const SERVER_FIELDS = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

const SYSTEM_NAMESPACES = ["default", "kube-system", "kube-public", "kube-node-lease"];

export const isManifest = (item: KubeObject): boolean => componentOf(item) === COMPONENT;

/** Whether an object stays in the cluster when it leaves its unit. */
export const isRetained = ({ kind, metadata: { name, labels, annotations } }: KubeObject): boolean =>
  (kind === "Namespace" && SYSTEM_NAMESPACES.includes(name)) ||
  [labels, annotations].some((map) => map?.["kustomize.toolkit.fluxcd.io/prune"] === "disabled");

/** Whether a custom kind is known to get a Ready condition. Many never do. */
export const reportsReady = (item: KubeObject): boolean =>
  /^(Certificate|(Cluster)?Issuer)\.cert-manager\.io$|^(Kustomization|HelmRelease|(Git|Helm|OCI)Repository)\..*\.fluxcd\.io$/.test(
    typeOf(item),
  );

const isSecret = (item: KubeObject): boolean => typeOf(item) === "Secret";

function asWritten({ status, ...item }: KubeObject): KubeObject {
  const annotations = nonEmpty(pick(item.metadata.annotations ?? {}, (key) => key !== LAST_APPLIED));
  const metadata = { ...pick<unknown>({ ...item.metadata }, (key) => !SERVER_FIELDS.includes(key)), annotations };
  // Generators leave nulls behind, and they are nothing to apply.
  return JSON.parse(JSON.stringify({ ...item, metadata }, (_, value: unknown) => value ?? undefined)) as KubeObject;
}

const parsed = new Map<string, readonly KubeObject[]>();

/** The result is shared, since every cluster that inherits a file asks for it. No error quotes the text. */
function readManifests(text: string): readonly KubeObject[] {
  const objects =
    parsed.get(text) ??
    parseDocuments(text, "it").flatMap((document, index) => {
      const items = String(dig(document, "kind")).endsWith("List") && dig(document, "items");
      return (Array.isArray(items) ? items : [document]).map((item) => {
        if (isObject(item)) return asWritten(item);
        throw new CoppiceError(
          typeof item === "string"
            ? "must be {file: PATH}, or Kubernetes objects as YAML text"
            : `document ${index + 1} needs an apiVersion, a kind and a metadata.name`,
        );
      });
    });
  parsed.set(text, objects);
  return objects;
}

const valuesOf = (map: unknown): unknown[] => (isData(map) ? Object.values(map) : map === undefined ? [] : [map]);
const variablesIn = (value: unknown): string[] =>
  [...JSON.stringify(value ?? "").matchAll(VARIABLE)].map(([, name = ""]) => name);

function checkObject(item: KubeObject, objects: readonly KubeObject[], unit: Unit): Problem[] {
  const { stringData, ...open } = item;
  const { labels, annotations, namespace } = item.metadata;
  const texts = [labels, annotations, ...(isSecret(item) ? [stringData, item.data] : [])].flatMap(valuesOf);
  const misplaced = variablesIn(isSecret(item) ? open : item).find((name) => Object.hasOwn(unit.secretValues, name));
  const faults: [unknown, string][] = [
    [isEncrypted(item), "is encrypted by SOPS, which only a kustomization decrypts; use secretValues"],
    [texts.some((text) => typeof text !== "string"), "has a label, annotation or secret value that needs quotes"],
    [misplaced, `uses the secret value ${misplaced ?? ""}, which only a Secret's stringData may hold`],
    [
      unit.namespace !== undefined && !namespace && isNamespaced(item, objects) === undefined,
      "is of a kind that may or may not have a namespace; write its namespace if it has one, and otherwise take namespace off this unit",
    ],
  ];
  return faults.flatMap(([isFault, message]) => problemIf(isFault, "manifests", `${nameOf(item)} ${message}`));
}

export function checkManifests(unit: Unit): Problem[] {
  let objects: readonly KubeObject[];
  try {
    objects = readManifests(unit.manifests ?? "");
  } catch (error) {
    return problemIf(true, "manifests", messageOf(error));
  }
  const used = objects.flatMap(variablesIn);
  const ids = objects.map((item) => idOf(placed(item, objects, unit.namespace)));
  const repeated = ids.find((id, index) => ids.indexOf(id) < index);
  return [
    ...problemIf(objects.length === 0, "manifests", "has no object; to prune them all, remove or disable the unit"),
    ...problemIf(repeated, "manifests", `has ${repeated ?? ""} twice`),
    ...problemIf(unit.values, "values", "is for a chart or a Kustomization; change manifests with patches"),
    ...problemIf(
      unit.patches.length > 0 && objects.length > 0 && objects.every(isSecret),
      "patches",
      "match nothing, because Secrets are not patched",
    ),
    ...objects.flatMap((item) => checkObject(item, objects, unit)),
    ...Object.keys(unit.secretValues).flatMap((name) =>
      warningIf(!used.includes(name), ["secretValues", name], `is not used: no Secret's stringData has \${${name}}`),
    ),
  ];
}

/** A Secret with its values, or with its keys alone in a rendering that is shown. */
function filledIn({ data, stringData, ...item }: KubeObject, { secretValues }: Unit, reveal: Reveal): KubeObject {
  const encoded = mapValues((stringData ?? {}) as Strings, (text) =>
    base64(
      text.replace(VARIABLE, (whole, name: string) => {
        const ref = Object.hasOwn(secretValues, name) && secretValues[name];
        return ref ? reveal(ref) : whole;
      }),
    ),
  );
  // Kubernetes takes base64 in lines, and answers with one.
  const all = { ...mapValues((data ?? {}) as Strings, (text) => text.replace(/\s/g, "")), ...encoded };
  const content: Data =
    reveal === placeholders ? { stringData: nonEmpty(mapValues(all, () => HIDDEN)) } : { data: nonEmpty(all) };
  return { ...item, ...content };
}

/** The namespace is part of a resource's name, so an object must have the same one however that is written. */
function placed(item: KubeObject, objects: readonly KubeObject[], fallback = "default"): KubeObject {
  const written = item.metadata.namespace || undefined;
  const hasOne = isNamespaced(item, objects);
  const namespace = hasOne === undefined ? written : hasOne ? (written ?? fallback) : undefined;
  return { ...item, metadata: { ...item.metadata, namespace } };
}

/** A unit's objects as they are applied. `path` says where the unit is, for errors. */
export async function manifestObjects(unit: Unit, path: string, reveal: Reveal): Promise<KubeObject[]> {
  const patched = await applyPatches(readManifests(unit.manifests ?? ""), patchesFrom(unit.patches, `${path}.patches`));
  const objects = patched.map((item) =>
    placed(isSecret(item) ? filledIn(item, unit, reveal) : item, patched, unit.namespace),
  );
  return plain(ownedBy(COMPONENT, objects));
}
