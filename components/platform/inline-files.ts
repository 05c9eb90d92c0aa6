import { type Data, dig, isData } from "../../lib/data";
import { CoppiceError, messageOf } from "../../lib/errors";
import { readText } from "../../lib/files";
import { readTree } from "../../lib/kustomization-files";
import { patchSettings } from "../../lib/kustomize";
import { type Problem, warningIf } from "../../lib/schema";
import { type Place, rewrite, traitsOf } from "../../lib/schema-walk";
import { isGenerated } from "../flux/directory";
import { DEFAULTS_KEY } from "../model/settings/stack";
import { LIMITS } from "./limits";
import { writtenSettings } from "./settings";

/** Puts the content of each file that the settings name in its place. What cannot be read is reported. */
export function inlineFiles(config: Data, locate: (file: string) => string): { config: Data; problems: Problem[] } {
  const problems: Problem[] = [];
  const texts = new Map<string, string>();
  let bytes = 0;

  function read(file: string): string {
    const known = texts.get(file);
    if (known !== undefined) return known;
    if (bytes > LIMITS.fileBytes) return "";
    const text = readText(file);
    bytes += Buffer.byteLength(text);
    texts.set(file, text);
    return text;
  }

  function inline({ value, schema }: Place): unknown {
    const { isFolder, orFile } = traitsOf(schema);
    if (isFolder && typeof value === "string") return { path: value, ...readTree(locate(value), read, isGenerated) };
    if (!isData(value) || typeof value.file !== "string") return value;
    if (schema !== patchSettings) return orFile && Object.keys(value).length === 1 ? read(locate(value.file)) : value;
    if ("patch" in value) throw new CoppiceError("needs only one of file, patch");
    return { ...value, patch: read(locate(value.file)) };
  }

  const inlined = rewrite(writtenSettings, config, (place) => {
    try {
      return inline(place);
    } catch (error) {
      problems.push({ path: place.path, message: messageOf(error) });
      return place.value;
    }
  });
  if (bytes > LIMITS.fileBytes)
    throw new CoppiceError(
      `The files that the stack names have more than ${LIMITS.fileBytes} bytes, which is the limit.`,
    );
  return { config: inlined as Data, problems };
}

/** A file of values is text when the defaults are merged in, so it neither takes from a map nor gives to one. */
export function checkInheritedValues(config: Data): Problem[] {
  const entries = (value: unknown): [string, unknown][] => (isData(value) ? Object.entries(value) : []);
  return entries(config.workloadClusters).flatMap(([cluster, settings]) =>
    entries(dig(settings, "units")).flatMap(([name, unit]) => {
      const both = [dig(unit, "values"), dig(config, DEFAULTS_KEY, "units", name, "values")];
      return warningIf(
        both.some(isData) && both.some((values) => typeof values === "string"),
        ["workloadClusters", cluster, "units", name, "values"],
        `replaces the values in ${DEFAULTS_KEY} whole, because one of the two is a file; only maps are merged`,
      );
    }),
  );
}
