// helm-controller looks for drift only at its interval, and corrects it in the same pass, so its condition is hardly
// ever True. What Helm installed is therefore read from Helm's own record, and compared here.
import { gunzipSync } from "node:zlib";
import { dig, fromBase64, isData, merge } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { asKind, forApply, isObject, isObserved, type KubeObject, object } from "../../lib/objects";
import { parseDocuments } from "../../lib/yaml";
import { type Difference, isUnder } from "./differences";

const OPT_OUT = "helm.toolkit.fluxcd.io/driftDetection";

export const driftModeOf = (release: KubeObject): string =>
  asKind(release, "HelmRelease")?.spec?.driftDetection?.mode ?? "disabled";

/** Names the Secret in which Helm keeps a release. There is none to go by while Flux installs it, or is suspended. */
export function recordOf(live: KubeObject): KubeObject | undefined {
  const { spec, status } = asKind(live, "HelmRelease") ?? {};
  const [latest] = (dig(status, "history") ?? []) as { name: string; version: number; status: string }[];
  if (latest?.status !== "deployed" || spec?.suspend || !isObserved(live)) return undefined;
  const namespace = spec?.storageNamespace ?? live.metadata.namespace;
  return object("v1", "Secret", { name: `sh.helm.release.v1.${latest.name}.v${latest.version}`, namespace }, {});
}

function unpack(record: KubeObject): { manifest?: string; namespace?: string } {
  try {
    const packed = Buffer.from(fromBase64(String(dig(record, "data", "release"))), "base64");
    return JSON.parse(gunzipSync(packed).toString()) as object;
  } catch {
    // The parser's own message would quote the release's values.
    throw new CoppiceError(`Helm's record ${record.metadata.name} cannot be read.`);
  }
}

/** Helm takes some YAML that this parser refuses, such as a repeated key. Such an object is left to Flux. */
function objectsIn(document: string): KubeObject[] {
  try {
    return parseDocuments(document, "a chart").filter(isObject);
  } catch {
    return [];
  }
}

export const isOptedOut = (item: KubeObject | undefined): boolean =>
  [item?.metadata.labels, item?.metadata.annotations].some((map) => map?.[OPT_OUT] === "disabled");

/** The objects of a release. Its CRDs are left to Flux, since they are megabytes to parse and to list. */
export function manifestOf(record: KubeObject): KubeObject[] {
  const { manifest = "", namespace } = unpack(record);
  return manifest
    .split(/^---\s*$/m)
    .filter((document) => !/^kind: "?CustomResourceDefinition/m.test(document))
    .flatMap(objectsIn)
    .filter((item) => !isOptedOut(item))
    .map(({ stringData, ...item }) => {
      const text = isData(stringData) ? Object.entries(stringData).map(([key, value]) => [key, String(value)]) : [];
      const { data } = forApply({ ...item, stringData: Object.fromEntries(text) });
      return {
        ...item,
        metadata: { ...item.metadata, namespace: item.metadata.namespace || namespace },
        ...(text.length > 0 && { data: merge(item.data, data) }),
      };
    });
}

const stepsOf = (pointer: string): string[] =>
  pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));

/** Whether a rule of the release covers a difference in one of its objects. Without one, whether it covers all of it. */
export function isIgnored(release: KubeObject, item: KubeObject, difference?: Difference): boolean {
  const fits = (pattern: string | undefined, value = ""): boolean => !pattern || RegExp(`^(?:${pattern})$`).test(value);
  return (asKind(release, "HelmRelease")?.spec?.driftDetection?.ignore ?? []).some(
    ({ paths = [], target }) =>
      fits(target?.kind, item.kind) &&
      fits(target?.name, item.metadata.name) &&
      fits(target?.namespace, item.metadata.namespace) &&
      paths.some((pointer) => (difference ? isUnder(difference, stepsOf(pointer)) : pointer === "")),
  );
}
