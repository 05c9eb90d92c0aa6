// `plan` compares the management cluster's objects alone, so a unit of manifests lists its own there. `deployed` and a
// saved `render --own` hold the list, which makes it a stored format.
import { dig, fingerprint } from "../../lib/data";
import { asKind, componentOf, configMap, idOf, isCrd, type KubeObject, type Metadata, typeOf } from "../../lib/objects";
import { parseYaml, toYaml } from "../../lib/yaml";
import { isRetained } from "./manifests";

const SUFFIX = "-manifests";
const KEY = "inventory";
/** Leaves room for the list in a ConfigMap's MiB. */
const MAX_TEXT_BYTES = 512 * 1024;

export interface Entry {
  readonly retained?: boolean;
  /** A hash of the spec of a volume or a claim. */
  readonly volume?: string;
  /** A hash of the fields for which Pulumi replaces a StatefulSet. */
  readonly statefulSet?: string;
}

export interface Inventory {
  readonly unit: string;
  /** By each object's ID. */
  readonly entries: Readonly<Record<string, Entry>>;
}

/** As in pulumi-kubernetes' `diff.go`. Beside volumes and claims, no other kind that it replaces holds lasting data. */
const REPLACING_FIELDS = [
  "podManagementPolicy",
  "revisionHistoryLimit",
  "selector",
  "serviceName",
  "volumeClaimTemplates",
];

const entryOf = (item: KubeObject): Entry => ({
  retained: isRetained(item) || undefined,
  volume: /^PersistentVolume(Claim)?$/.test(item.kind) ? fingerprint(item.spec) : undefined,
  statefulSet:
    typeOf(item) === "StatefulSet.apps"
      ? fingerprint(REPLACING_FIELDS.map((field) => dig(item.spec, field) ?? null))
      : undefined,
});

/** Each object as text, or as a hash where that is too long. */
function textsOf(objects: readonly KubeObject[]): [string, string][] {
  const texts = objects.map((item) => (isCrd(item) ? undefined : toYaml(item)));
  const fits = Buffer.byteLength(texts.join("")) <= MAX_TEXT_BYTES;
  return objects.map((item, index) => [
    idOf(item)
      .replace(/[^-\w.]|\.(?=\.)/g, "_")
      .slice(0, 253),
    (fits ? texts[index] : undefined) ?? `<hash ${fingerprint(item)}>`,
  ]);
}

/** `shown` must have no secret. For a workload cluster the list also has its content, for the plan's diff. */
export const inventoryObject = (unit: Metadata, shown: readonly KubeObject[], isWorkload: boolean): KubeObject =>
  configMap(
    { ...unit, name: unit.name + SUFFIX },
    {
      ...Object.fromEntries(isWorkload ? textsOf(shown) : []),
      [KEY]: toYaml(Object.fromEntries(shown.map((item) => [idOf(item), entryOf(item)]))),
    },
  );

export const isInventory = (item: KubeObject): boolean =>
  item.kind === "ConfigMap" && componentOf(item) === "units" && item.metadata.name.endsWith(SUFFIX);

/** The units of manifests whose lists are in a namespace. */
export const inventoriesIn = (objects: readonly KubeObject[], namespace: string): Inventory[] =>
  objects.flatMap((item) => {
    const { name } = item.metadata;
    const isList = item.metadata.namespace === namespace && isInventory(item);
    const text = isList ? asKind(item, "ConfigMap")?.data?.[KEY] : undefined;
    if (text === undefined) return [];
    return { unit: name.slice(0, -SUFFIX.length), entries: parseYaml(text, name) as Inventory["entries"] };
  });
