import fs from "node:fs";
import path from "node:path";
import { type Data, isData, mapValues } from "../../lib/data";
import { CoppiceError, messageOf } from "../../lib/errors";
import { readText } from "../../lib/files";
import type { Strings } from "../../lib/objects";
import type { Problem } from "../../lib/schema";
import { COMPONENTS_FILE, SYNC_FILE } from "../flux/directory";

/** The settings that may be `{file: PATH}`. */
const LONG_VALUES = ["extraCaCerts", "ca", "knownHosts", "content", "values", "hosts"];
/** Below these, the keys are the user's own. */
const OPAQUE = ["secrets", "values", "nodeAnnotations", "node_annotations", "patch"];

function readFolder(folder: string): Strings {
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new CoppiceError(`there is no folder ${folder}`);
  const names = fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  // Coppice supplies the two generated files, whatever the folder has.
  const isInput = (name: string): boolean =>
    ![COMPONENTS_FILE, SYNC_FILE].includes(name) &&
    !/(^|\/)\./.test(name) &&
    fs.statSync(path.join(folder, name)).isFile();
  return Object.fromEntries(names.filter(isInput).map((name) => [name, readText(path.join(folder, name))]));
}

/** Puts the content of each file that the settings name in its place. What cannot be read is reported. */
export function inlineFiles(config: Data, locate: (file: string) => string): { config: Data; problems: Problem[] } {
  const problems: Problem[] = [];
  function visit(value: unknown, at: readonly PropertyKey[]): unknown {
    const [key, parent] = [String(at.at(-1)), at.at(-2)];
    const file = isData(value) && typeof value.file === "string" ? value.file : undefined;
    try {
      if (at.join(".") === "flux.directory" && typeof value === "string")
        return { path: value, files: readFolder(locate(value)) };
      if (file !== undefined && parent === "patches") {
        if ("patch" in (value as Data)) throw new CoppiceError("needs only one of file, patch");
        return { ...(value as Data), patch: readText(locate(file)) };
      }
      if (file !== undefined && LONG_VALUES.includes(key) && Object.keys(value as Data).length === 1)
        return readText(locate(file));
    } catch (error) {
      problems.push({ path: at, message: messageOf(error) });
      return value;
    }
    if (OPAQUE.includes(key)) return value;
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...at, index]));
    return isData(value) ? mapValues(value, (item, name) => visit(item, [...at, name])) : value;
  }
  return { config: visit(config, []) as Data, problems };
}
