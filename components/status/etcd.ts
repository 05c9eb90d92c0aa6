// etcd's members, as the control plane provider last found them.
import { asKind, type Condition, conditionOf, type KubeObject, nameOf } from "../../lib/objects";
import { hasNode, machinesOf, wantedBy } from "../cluster/machines";
import { describe, type Subject } from "./advice";
import { type Judged, problem, skipped, type Tally } from "./report";
import type { View } from "./view";

const MEMBER = "EtcdMemberHealthy";

/** A provider of the earlier contract writes its conditions where Cluster API keeps the deprecated ones. */
const memberOf = (machine: KubeObject): Partial<Condition> | undefined =>
  conditionOf(machine, MEMBER) ??
  asKind(machine, "Machine")?.status?.deprecated?.v1beta1?.conditions?.find(({ type }) => type === MEMBER);

const why = (condition: Partial<Condition> | undefined): string =>
  condition?.message || condition?.reason || "its provider has not reported on it";

export function judgeEtcd(subject: Subject, wanted: KubeObject, view: View): Judged<Tally | null> {
  const { cluster, management } = subject;
  const machines = machinesOf(wanted, view.in(cluster.name)).filter(hasNode);
  const isDoubted = machines.some((machine) => memberOf(machine)?.status === "False");
  if (!machines.some(memberOf) || (cluster.distribution.assumesEtcdHealthy && !isDoubted)) {
    const text = `etcd's members: the control plane provider of ${cluster.settings.distribution} does not check them`;
    return { value: null, findings: [skipped("etcd", text)] };
  }
  const sick = machines.filter((machine) => memberOf(machine)?.status !== "True");
  const next = (item: KubeObject): string =>
    `stop no other control plane machine until it is back, and ${describe(management, item)}`;
  const findings = sick.map((machine) =>
    problem("etcd", `the etcd member on ${nameOf(machine)} is not healthy: ${why(memberOf(machine))}`, next(machine)),
  );
  // Only this one tells of a member that has no Machine.
  const plane = view.find(wanted);
  const whole = plane && conditionOf(plane, "EtcdClusterHealthy");
  if (sick.length === 0 && whole?.status === "False")
    findings.push(problem("etcd", `etcd is not healthy: ${why(whole)}`, next(wanted)));
  return { value: { ready: machines.length - sick.length, wanted: wantedBy(wanted).replicas }, findings };
}
