// A cluster's Machines against the stack's pools.
import { when } from "../../lib/data";
import { asKind, conditionOf, type KubeObject, nameOf, ofKind, unmet } from "../../lib/objects";
import { asPool, hasNode, isPool, machinesOf, poolObstacles, wantedBy } from "../cluster/machines";
import { describe, kubectl, start, type Subject } from "./advice";
import { type ClusterReport, type Finding, type Judged, problem, warning } from "./report";
import type { View } from "./view";

const isReady = (machine: KubeObject): boolean => hasNode(machine) && conditionOf(machine, "Ready")?.status === "True";

/** A patch may take `replicas` out, to leave it to an autoscaler. */
const replicasOf = (wanted: KubeObject, live: KubeObject | undefined): number =>
  wantedBy(asPool(wanted)?.spec?.replicas === undefined && live ? live : wanted).replicas;

/** Where the live pool asks for something else than the stack, so that no controller will close the gap. */
function differences(wanted: KubeObject, live: KubeObject): string[] {
  const [stack, pool] = [wantedBy(wanted), wantedBy(live)];
  const templates = ({ templates: all }: typeof stack): string => all.map(({ name }) => name).join(" and ");
  return [
    ["replicas", pool.replicas, replicasOf(wanted, live)],
    ["version", pool.version, stack.version],
    ["template", templates(pool), templates(stack)],
  ]
    .filter(([, found, asked]) => found !== asked)
    .map(([what, found, asked]) => `${nameOf(live)} has ${what} ${found}, and the stack has ${asked}`);
}

function poolFindings(subject: Subject, wanted: KubeObject, view: View, excused: readonly string[]): Finding[] {
  const [pool, live] = [view.find(wanted), view.in(subject.cluster.name)];
  if (!pool) return [problem("machines", `${nameOf(wanted)} does not exist`, `run ${start(subject)}`)];
  const machines = machinesOf(pool, live).filter(({ metadata }) => !excused.includes(metadata.name));
  const obstacles = poolObstacles(pool, live, true, excused);
  const culpritOf = (text: string): KubeObject | undefined =>
    machines.find((machine) => text.startsWith(`${nameOf(machine)} `));
  // A wait stops at the first reason, and being out of date would hide that a machine is also sick.
  const sick = machines
    .filter((machine) => hasNode(machine) && !isReady(machine) && !machine.metadata.deletionTimestamp)
    .flatMap((machine) => unmet(machine, "Ready"))
    .filter((text) => !obstacles.includes(text));
  const apply = `see what coppice plan ${subject.stack} would change, then run ${start(subject)}`;
  return [
    ...differences(wanted, pool).map((text) => problem("machines", text, apply)),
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
      wanted: pools.reduce((sum, pool) => sum + replicasOf(pool, view.find(pool)), 0),
      items: machines.map((machine) => ({
        name: machine.metadata.name,
        version: String(asKind(machine, "Machine")?.spec?.version),
        ready: isReady(machine),
      })),
    },
    findings: [...pools.flatMap((pool) => poolFindings(subject, pool, view, excused)), ...strays],
  };
}
