// Nodes, as the cluster itself reports them. A Machine's conditions stay as they were while its controller is down.
import { when } from "../../lib/data";
import { conditionOf, conditionsOf, type KubeObject, nameOf, type ObjectOf, ofKind, unmet } from "../../lib/objects";
import { describe, kubectl, type Subject } from "./advice";
import { type Finding, type Judged, problem, type Tally, warning } from "./report";
import type { View } from "./view";

function nodeFindings({ cluster }: Subject, node: ObjectOf<"Node">): Finding[] {
  const look = describe(cluster.name, node);
  const pressures = conditionsOf(node).filter(({ type, status }) => type.endsWith("Pressure") && status === "True");
  return [
    ...unmet(node, "Ready").map((text) => problem("nodes", text, `check the machine and its kubelet, and ${look}`)),
    ...pressures.map(({ type }) => warning("nodes", `${nameOf(node)} has ${type}`, look)),
    ...when(
      node.spec?.unschedulable,
      warning(
        "nodes",
        `${nameOf(node)} is cordoned`,
        `once the work on it is done, run ${kubectl("uncordon", cluster.name, node)}`,
      ),
    ),
  ];
}

/** `machines` is undefined if the management cluster did not give them. */
export function judgeNodes(
  subject: Subject,
  inside: View,
  machines: readonly KubeObject[] | undefined,
  wanted: number,
): Judged<Tally> {
  const nodes = ofKind(inside.in(undefined), "Node");
  const owners = new Map(ofKind(machines ?? [], "Machine").map((item) => [item.status?.nodeRef?.name, item]));
  const isOurs = ({ metadata }: KubeObject): boolean => !machines || owners.has(metadata.name);
  const names = new Set(nodes.map(({ metadata }) => metadata.name));
  const lost = [...owners].flatMap(([name, machine]) =>
    when(
      name !== undefined && !names.has(name) && !machine.metadata.deletionTimestamp,
      problem(
        "nodes",
        `the Node ${name ?? ""} of ${nameOf(machine)} does not exist`,
        `restart the machine's kubelet, which registers it again, and ${describe(subject.management, machine)}`,
      ),
    ),
  );
  const strays = nodes
    .filter((node) => !isOurs(node))
    .map((node) =>
      warning(
        "nodes",
        `${nameOf(node)} has no Machine`,
        `if its machine is gone, run ${kubectl("delete", subject.cluster.name, node)}`,
      ),
    );
  const ours = nodes.filter(isOurs);
  return {
    value: { ready: ours.filter((node) => conditionOf(node, "Ready")?.status === "True").length, wanted },
    findings: [...lost, ...ours.flatMap((node) => nodeFindings(subject, node)), ...strays],
  };
}
