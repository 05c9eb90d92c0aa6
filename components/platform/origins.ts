// Where each value of a merged stack was written. The levels are merged once more, with every value replaced by its origin.
import { type Data, dig, isData, mapValues, unique } from "../../lib/data";
import type { Problem } from "../../lib/schema";
import type { Path } from "../../lib/schema-walk";
import { type Level, mergeLevels } from "./bases";
import { flattened, settled, withDefaults } from "./inheritance";

export interface Origin {
  /** Undefined for the stack's own. */
  readonly file?: string;
  readonly path: Path;
}

/** Text, so that it is merged as the scalar that it stands for. */
const MARK = "\0origin:";

function marked(value: unknown, file: string | undefined, path: Path = []): unknown {
  if (Array.isArray(value)) return value.map((item, index) => marked(item, file, [...path, index]));
  if (isData(value)) return mapValues(value, (item, key) => marked(item, file, [...path, key]));
  return MARK + JSON.stringify({ file, path });
}

const originIn = (value: unknown): Origin | undefined =>
  typeof value === "string" && value.startsWith(MARK) ? (JSON.parse(value.slice(MARK.length)) as Origin) : undefined;

const originsUnder = (value: unknown): Origin[] =>
  typeof value === "object" && value !== null
    ? Object.values(value).flatMap(originsUnder)
    : [originIn(value) ?? []].flat();

export class Origins {
  /** As the schema takes the stack, and as it is written. */
  private readonly views: Data[];

  constructor(levels: readonly Level[]) {
    const merged = mergeLevels(levels.map(({ config, file }) => marked(config, file) as Data));
    this.views = [{ ...settled(merged), ...flattened(merged) }, withDefaults(merged), merged];
  }

  private at(path: Path): unknown {
    return this.views.map((view) => dig(view, ...path)).find((value) => value !== undefined);
  }

  /** That of a scalar. */
  of(path: Path): Origin | undefined {
    return originIn(this.at(path));
  }

  /** The problem at the place where its value is written, and the bases that hold that value or a part of it. */
  trace(problem: Problem): { problem: Problem; files: string[] } {
    const exact = this.of(problem.path);
    // What is missing is missing from the files that have its nearest parent.
    const paths = problem.path.map((_, index) => problem.path.slice(0, problem.path.length - index));
    const nearest = paths.map((path) => this.at(path)).find((value) => value !== undefined);
    const files = unique(originsUnder(nearest).map(({ file }) => file));
    return {
      problem: exact ? { ...problem, path: exact.path } : problem,
      files: files.includes(undefined) ? [] : files.filter((file) => file !== undefined),
    };
  }
}
