// What one file says that inheritance cannot honour.
import { z } from "zod";
import { type Data, dig, isData } from "../../lib/data";
import { ADD, isAddition, isMarker, isRemoval, mayHaveMarkers, REMOVE } from "../../lib/markers";
import { type Problem, problemIf, warningIf } from "../../lib/schema";
import { formOf, isFreeForm, namesFile, type Path, type Schema, schemaAt, traitsOf, walk } from "../../lib/schema-walk";
import { DEFAULTS_KEY } from "../model/settings/stack";
import { clusterPathsOf, flattened, fromCluster, isMapEntry, markersIn } from "./inheritance";
import { writtenSettings } from "./settings";

/** A file's settings, those of the files before it, and those of all the files. */
export interface LevelView {
  readonly own: Data;
  readonly farther: Data;
  readonly merged: Data;
}

const parentsOf = (path: Path): Path[] => [...path.keys()].map((end) => path.slice(0, end));

const fromDefaults = (merged: Data, path: Path): unknown =>
  path[0] === "workloadClusters" && path.length > 2 ? dig(merged, DEFAULTS_KEY, ...path.slice(2)) : undefined;

/** What is written at the same place in a base, or else in the defaults. */
const writtenFor = ({ farther, merged }: LevelView, path: Path): unknown =>
  dig(farther, ...path) ?? fromDefaults(merged, path);

const isFile = (value: unknown, path: Path): boolean =>
  isData(value) && namesFile(schemaAt(writtenSettings, path), value);

/** Why a marker cannot see what its author will have meant it for. */
function obstacleTo(view: LevelView, path: Path): string | undefined {
  if (writtenFor(view, path) !== undefined) return undefined;
  return parentsOf(path)
    .map((parent) =>
      isFile(writtenFor(view, parent), parent)
        ? "a map replaces an inherited file whole"
        : traitsOf(schemaAt(writtenSettings, parent)).hidesFromMarkers,
    )
    .find((reason) => reason !== undefined);
}

const takesList = (schema: Schema | undefined): boolean =>
  !schema || isFreeForm(schema) || formOf(schema, z.ZodArray) !== undefined;

const checkAddition = (marker: Data, path: Path): Problem[] => [
  ...problemIf(!Array.isArray(marker[ADD]), [...path, ADD], "must be a list"),
  ...problemIf(
    !takesList(schemaAt(writtenSettings, path)),
    path,
    `is no list, so it takes no ${ADD}; a map is merged with what it inherits`,
  ),
];

function checkRemoval(view: LevelView, whole: Data, marker: Data, path: Path): Problem[] {
  // A pool of the defaults may be meant for a setting that each cluster gives.
  const isOfDefaultPool = path[0] === DEFAULTS_KEY && clusterPathsOf(path).length > 0;
  const clusters = isData(whole.workloadClusters) ? Object.keys(whole.workloadClusters) : [];
  const places = isOfDefaultPool ? clusters.map((name) => ["workloadClusters", name, ...path.slice(1)]) : [path];
  const isOfCluster = places.some((place) => fromCluster(whole, place) !== undefined);
  return [
    ...problemIf(marker[REMOVE] !== true, [...path, REMOVE], "must be true"),
    ...problemIf(
      isOfCluster && !isMapEntry(path),
      path,
      "a pool can remove only an entry of one of its cluster's maps; for a list, write []",
    ),
    ...warningIf(
      !isOfCluster && !isOfDefaultPool && writtenFor(view, path) === undefined,
      path,
      "removes nothing, since nothing of that name is inherited",
    ),
  ];
}

function checkMarkers(view: LevelView): Problem[] {
  if (!mayHaveMarkers(view.own)) return [];
  const whole = flattened(view.merged);
  return markersIn(view.own).flatMap(([path, marker]) => {
    const key = isAddition(marker) ? ADD : REMOVE;
    if (Object.keys(marker).length > 1) return problemIf(true, path, `must have no other key beside ${key}`);
    if (path.some((step) => typeof step === "number"))
      return problemIf(true, path, `${key} cannot be inside a list, whose items inherit nothing`);
    const obstacle = obstacleTo(view, path);
    if (obstacle) return problemIf(true, path, `${key} has nothing to work on, since ${obstacle}; write the value out`);
    return key === ADD ? checkAddition(marker, path) : checkRemoval(view, whole, marker, path);
  });
}

/** A map takes the place of a base's removal, and would then be merged with what that removal was meant for. */
const checkRevivals = ({ own, farther, merged }: LevelView): Problem[] =>
  (mayHaveMarkers(farther) ? markersIn(farther) : []).flatMap(([path, marker]) => {
    const value = dig(own, ...path);
    return problemIf(
      isRemoval(marker) && isData(value) && !isMarker(value) && isData(fromDefaults(merged, path)),
      path,
      `a base removes this, and a map here would bring back that of ${DEFAULTS_KEY}; remove its entries one by one`,
    );
  });

function checkFiles({ own, farther }: LevelView): Problem[] {
  const problems: Problem[] = [];
  walk(writtenSettings, own, ({ value, schema, path }) => {
    const inherited = dig(farther, ...path);
    const isMixed = isData(value) && isData(inherited) && namesFile(schema, value) !== namesFile(schema, inherited);
    problems.push(
      ...warningIf(
        isMixed && !isMarker(value) && !isMarker(inherited),
        path,
        "replaces that of a base whole, because one of the two is a file; only maps are merged",
      ),
    );
    return inherited !== undefined;
  });
  return problems;
}

export const checkLevel = (view: LevelView): Problem[] => [
  ...checkMarkers(view),
  ...checkRevivals(view),
  ...checkFiles(view),
];
