// What `status` says of a cluster's hosts.
import { nameOf, type KubeObject } from "../../../../lib/objects";
import type { HostFinding, HostHealth } from "../../../model/infrastructure";
import { stranded } from "./departures";
import { fleetOf, includesHost } from "./fleet";
import { type LiveHost, liveHostsOf, stateOf } from "./live-hosts";

const APPLY = "run coppice start";

function findingsOf({ name, host, fate, isClaimed }: LiveHost): HostFinding[] {
  if (fate === "maintenance" && !isClaimed)
    return [
      {
        isProblem: false,
        text: `the host ${name} is out for repair`,
        next: `once it is back, remove its maintenance: true and ${APPLY}`,
      },
    ];
  if (fate !== "stays")
    return [{ isProblem: isClaimed, text: `the host ${name} has yet to leave the pool that it is in`, next: APPLY }];
  const error = host.status?.errorMessage;
  if (!error) return [];
  // A spare host carries nothing yet. If a machine waits for it, that machine is a problem.
  return [
    {
      isProblem: isClaimed,
      text: `the host ${name} is ${stateOf(host)}, with an error: ${error}`,
      next: `check its BMC and its credentials, or set maintenance: true on it and ${APPLY}`,
    },
  ];
}

export function assess(wanted: readonly KubeObject[], live: readonly KubeObject[]): HostHealth {
  const fleet = fleetOf(wanted);
  const hosts = liveHostsOf(fleet, live);
  const existing = hosts.map(({ host }) => host);
  const waiting = fleet.pools.flatMap((pool) => stranded(pool, hosts, live));
  return {
    excused: waiting.map(({ metadata }) => metadata.name),
    findings: [
      ...[...fleet.hosts.values()]
        .filter((host) => !includesHost(existing, host))
        .map((host) => ({
          isProblem: true,
          text: `${nameOf(host)} does not exist`,
          next: `see what coppice plan says of it, then ${APPLY}`,
        })),
      ...hosts.flatMap(findingsOf),
      ...waiting.map((machine) => ({
        isProblem: false,
        text: `${nameOf(machine)} waits for a host that is out for repair`,
        next: "bring the host back, or add another to its pool",
      })),
    ],
  };
}
