// A cluster's Machines against the stack's pools.
import { when } from "../../lib/data";
import { asKind, conditionOf, type KubeObject, nameOf, ofKind, unmet } from "../../lib/objects";
import { hasNode, isPool, machinesOf, poolEdits, poolObstacles, replicasFor } from "../cluster/machines";
import { describe, kubectl, planThenStart, start, type Subject } from "./advice";
import { type ClusterReport, type Finding, type Judged, problem, warning } from "./report";
import type { View } from "./view";

const isReady = (machine: KubeObject): boolean => hasNode(machine) && conditionOf(machine, "Ready")?.status === "True";

function poolFindings(subject: Subject, wanted: KubeObject, view: View, excused: readonly string[]): Finding[] {
  const [pool, live] = [view.find(wanted), view.in(subject.cluster.name)];
  if (!pool) return [problem("machines", `${nameOf(wanted)} does not exist`, planThenStart(subject))];
  const machines = machinesOf(pool, live).filter(({ metadata }) => !excused.includes(metadata.name));
  const obstacles = poolObstacles(pool, live, true, excused);
  const culpritOf = (text: string): KubeObject | undefined =>
    machines.find((machine) => text.startsWith(`${nameOf(machine)} `));
  // A wait stops at the first reason, and being out of date would hide that a machine is also sick.
  const sick = machines
    .filter((machine) => hasNode(machine) && !isReady(machine) && !machine.metadata.deletionTimestamp)
    .flatMap((machine) => unmet(machine, "Ready"))
    .filter((text) => !obstacles.includes(text));
  return [
    ...poolEdits(wanted, pool).map((text) => problem("machines", text, planThenStart(subject))),
    ...[...obstacles, ...sick].map((text) =>
      problem(
        "machines",
        text,
        `wait if a rollout is under way; otherwise ${describe(subject.management, culpritOf(text) ?? pool)}`,
      ),
    ),
  ];
}

export function judgeMachines(
  subject: Subject,
  objects: readonly KubeObject[],
  view: View,
  excused: readonly string[],
): Judged<ClusterReport["machines"]> {
  const pools = objects.filter(isPool);
  const machines = ofKind(view.in(subject.cluster.name), "Machine");
  const inPools = new Set(pools.flatMap((pool) => machinesOf(pool, machines)));
  const strays = machines.flatMap((machine) =>
    when(
      !inPools.has(machine),
      warning(
        "machines",
        `${nameOf(machine)} belongs to no pool of the stack`,
        `if its pool was removed, run ${start(subject)}; otherwise see ${kubectl("describe", subject.management, machine)}`,
      ),
      ...unmet(machine, "Ready").map((text) => problem("machines", text, describe(subject.management, machine))),
    ),
  );
  return {
    value: {
      ready: [...inPools].filter(isReady).length,
      wanted: pools.reduce((sum, pool) => sum + replicasFor(pool, view.find(pool)), 0),
      items: machines.map((machine) => ({
        name: machine.metadata.name,
        version: String(asKind(machine, "Machine")?.spec?.version),
        ready: isReady(machine),
      })),
    },
    findings: [...pools.flatMap((pool) => poolFindings(subject, pool, view, excused)), ...strays],
  };
}
