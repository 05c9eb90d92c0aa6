import { sortedEntries, unique, when } from "../../lib/data";
import { type Problem, problemIf, under } from "../../lib/schema";
import { checkSource } from "../flux/source";
import type { Controller } from "../model/settings/flux";
import type { Unit, Units } from "../model/settings/units";
import { checkManifests } from "./manifests";

/** The enabled units, each after those that it depends on, and the first cycle if there is one. */
export function orderUnits(units: Units): { ordered: [string, Unit][]; cycle?: string[] } {
  const ordered = new Map<string, Unit>();
  let cycle: string[] | undefined;
  const visit = (name: string, trail: readonly string[]): void => {
    const unit = units[name];
    if (!unit?.enabled || ordered.has(name)) return;
    if (trail.includes(name)) cycle ??= [...trail.slice(trail.indexOf(name)), name];
    if (cycle) return;
    for (const other of unit.dependsOn) visit(other, [...trail, name]);
    ordered.set(name, unit);
  };
  for (const [name] of sortedEntries(units)) visit(name, []);
  return { ordered: [...ordered], cycle };
}

export const controllersFor = (units: Units): Controller[] =>
  unique(
    Object.values(units).flatMap(({ enabled, helm, manifests }) =>
      when<Controller>(enabled && manifests === undefined, helm ? "helm" : "kustomize"),
    ),
  );

function checkVariables({ values = {}, secretValues }: Unit): Problem[] {
  return [
    ...Object.entries(values).flatMap(([name, value]) =>
      problemIf(
        typeof value === "object" || (typeof value === "number" && !Number.isInteger(value)),
        ["values", name],
        "must be text, since it is a Kustomization's variable",
      ),
    ),
    ...[...Object.keys(values), ...Object.keys(secretValues)].flatMap((name) =>
      problemIf(!/^[A-Za-z_]\w*$/.test(name), ["values", name], "must be a variable's name: letters, digits and '_'"),
    ),
  ];
}

/** The limits of the HelmRelease CRD. */
const checkChart = ({ helm, secretValues }: Unit): Problem[] => [
  ...problemIf((helm?.chart.length ?? 0) > 2048, "helm.chart", "must have at most 2048 characters"),
  ...Object.keys(secretValues).flatMap((path) =>
    problemIf(
      !/^([-\w.]|\[\d{1,5}\])+$/.test(path) || path.length > 250,
      ["secretValues", path],
      "must be a path of at most 250 characters, with only a list's index in brackets",
    ),
  ),
];

function checkContent(unit: Unit): Problem[] {
  if (unit.manifests !== undefined) return checkManifests(unit);
  return [
    ...(unit.kustomization
      ? [...under("kustomization", checkSource(unit.kustomization)), ...checkVariables(unit)]
      : checkChart(unit)),
    ...unit.patches.flatMap(({ options }, index) =>
      problemIf(options, ["patches", index, "options"], "is only for manifests, since Flux's patches take no options"),
    ),
  ];
}

export function checkUnits(units: Units): Problem[] {
  const { cycle } = orderUnits(units);
  return [
    ...problemIf(cycle, [cycle?.[0] ?? "", "dependsOn"], `makes a cycle: ${cycle?.join(" -> ") ?? ""}`),
    ...Object.entries(units).flatMap(([name, unit]) =>
      under(
        [name],
        [
          ...problemIf(name === "flux-system", [], "is the name of Flux's own sync"),
          ...problemIf(unit.timeout === 0, "timeout", `must be more than 0s; there is no value for "no limit"`),
          ...checkContent(unit),
          ...unit.dependsOn.flatMap((other) => [
            ...problemIf(
              !Object.hasOwn(units, other),
              "dependsOn",
              `${other} is not a unit of this cluster; it has ${Object.keys(units).join(", ")}`,
            ),
            ...problemIf(unit.enabled && units[other]?.enabled === false, "dependsOn", `${other} is not enabled`),
          ]),
        ],
      ),
    ),
  ];
}
