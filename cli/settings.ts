import path from "node:path";
import { Document, type Node, Pair, Scalar, YAMLMap, YAMLSeq } from "yaml";
import { DEFAULTS_KEY } from "../components/model/settings/stack";
import { mergeLevels } from "../components/platform/bases";
import { flattened, removalsIn } from "../components/platform/inheritance";
import { pathText } from "../components/platform/issues";
import { type Origin, Origins } from "../components/platform/origins";
import { readLevels } from "../components/platform/project";
import { ownKeys, readStackText } from "../components/platform/stack-text";
import { type Data, dig, isData, merge, nested, sortedEntries } from "../lib/data";
import { REMOVE } from "../lib/markers";
import type { Path } from "../lib/schema-walk";
import { redacted } from "../lib/url-credentials";
import { openTarget } from "./target";

/** A secret's source shows where it comes from, and never what it is. */
function shown(value: unknown, at: Path): unknown {
  if (at[0] === "secrets" && !(at.length === 3 && ["env", "file"].includes(String(at[2])))) return "<hidden>";
  return typeof value === "string" ? redacted(value) : value;
}

/** Prints the settings as they are after inheritance, each with the place where it is written. */
export function settings(argument: string): void {
  const target = openTarget(argument);
  const levels = readLevels(target);
  const [merged, origins] = [mergeLevels(levels.map(({ config }) => config)), new Origins(levels)];
  const removals = removalsIn(merged).map((at) => nested(at.map(String), { [REMOVE]: true }));

  const own = ownKeys(readStackText(target.file).config);
  /** Pulumi hands a project's value to each stack that lacks the key. */
  const ownFile = ({ path: [section = ""] }: Origin): string =>
    section in own ? path.relative(target.root, target.file) : "Pulumi.yaml";

  function nodeOf(value: unknown, at: Path): Node {
    if (Array.isArray(value) && value.length === 0) {
      const level = levels.findLast(({ config }) => Array.isArray(dig(config, ...at)));
      const file = level ? (level.file ?? ownFile({ path: at })) : DEFAULTS_KEY;
      return Object.assign(new YAMLSeq(), { flow: true, comment: ` ${file}` });
    }
    if (Array.isArray(value))
      return Object.assign(new YAMLSeq(), { items: value.map((item, index) => nodeOf(item, [...at, index])) });
    if (isData(value))
      return Object.assign(new YAMLMap(), {
        items: sortedEntries(value).map(([key, item]) => new Pair(new Scalar(key), nodeOf(item, [...at, key]))),
      });
    const origin = origins.of(at);
    const file = origin && (origin.file ?? ownFile(origin));
    const place = origin && pathText(origin.path) !== pathText(at) ? `, ${pathText(origin.path)}` : "";
    return Object.assign(new Scalar(shown(value, at)), { comment: ` ${file ?? "the default"}${place}` });
  }
  const document = new Document(
    nodeOf(
      removals.reduce((all, one) => merge(all, one) as Data, flattened(merged)),
      [],
    ),
    { compat: "yaml-1.1" },
  );
  process.stdout.write(document.toString({ lineWidth: 0 }));
}
