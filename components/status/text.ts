// A report for a person. Scripts look for "Healthy", so no heading or cell has that word with a capital.
import { lines, when } from "../../lib/data";
import { pendingText } from "../model/pending";
import type { BackupReport, ClusterReport, ComponentReport, Finding, Report, Tally } from "./report";

const indented = (items: readonly string[]): string[] => items.map((item) => `  ${item}`);

function table(rows: readonly (readonly string[])[]): string[] {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

const tally = (counts: Tally | null): string => (counts ? `${counts.ready}/${counts.wanted}` : "-");

const share = (parts: readonly ComponentReport[]): string =>
  tally(parts.length > 0 ? { ready: parts.filter(({ ready }) => ready).length, wanted: parts.length } : null);

function age({ ageSeconds }: BackupReport): string {
  if (ageSeconds === null) return "none";
  const minutes = Math.floor(ageSeconds / 60);
  if (minutes < 120) return `${minutes}m ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / (24 * 60))}d ago`;
}

function stateOf({ healthy, reachable, phase, findings }: ClusterReport): string {
  if (healthy) return "healthy";
  if (phase === "not deployed") return phase;
  return !reachable && findings.some(({ area }) => area === "api") ? "unreachable" : "not healthy";
}

const COLUMNS: Record<string, (cluster: ClusterReport) => string> = {
  CLUSTER: ({ name }) => name,
  STATE: stateOf,
  VERSION: ({ version }) => version,
  MACHINES: ({ machines }) => tally(machines),
  NODES: ({ nodes }) => tally(nodes),
  ETCD: ({ etcd }) => tally(etcd),
  COMPONENTS: ({ components }) => share(components),
  UNITS: ({ units }) => share(units),
  BACKUP: ({ backup }) => (backup ? age(backup) : "-"),
  CERTIFICATES: ({ certificates: [first] }) => (first ? `${first.daysLeft}d` : "-"),
};

const section = (title: string, items: readonly string[]): string[] =>
  when(items.length > 0, `${title}:`, ...indented(items));

const readiness = (ready: boolean): string => (ready ? "Ready" : "not Ready");

function details({ name, phase, machines, backup, components, units, certificates }: ClusterReport): string[] {
  const listed = (parts: readonly ComponentReport[]): string[] =>
    table(parts.map((part) => [part.name, readiness(part.ready)]));
  return [
    `${name}: ${phase}`,
    ...indented([
      ...(machines?.items ?? []).map((machine) => `${machine.name}  ${machine.version}  ${readiness(machine.ready)}`),
      ...when(backup, `last backup: ${backup?.newest ?? "none"}`),
      ...section("components", listed(components)),
      ...section("units", listed(units)),
      ...section("certificates", table(certificates.map((item) => [item.name, `${item.daysLeft} days left`]))),
    ]),
  ];
}

/** The first cluster in detail, a row for each, and one verdict. */
export function textOf({ clusters, pending, findings, healthy }: Report): string {
  const all = [
    ...findings,
    ...clusters.flatMap(({ name, findings: own }) =>
      own.map((item) => (clusters.length > 1 ? { ...item, message: `${name}: ${item.message}` } : item)),
    ),
  ];
  const ofLevel = (level: Finding["level"]): string[] =>
    all
      .filter((item) => item.level === level)
      .flatMap(({ message, next }) => [message, ...when(next, `  Next: ${next ?? ""}`)]);
  return lines(
    ...clusters.slice(0, 1).flatMap(details),
    "",
    ...table([Object.keys(COLUMNS), ...clusters.map((cluster) => Object.values(COLUMNS).map((cell) => cell(cluster)))]),
    "",
    ...section("Pending", pending.map(pendingText)),
    ...section("Not checked", ofLevel("skipped")),
    ...section("Warnings", ofLevel("warning")),
    ...(healthy ? ["Healthy."] : section("Not healthy", ofLevel("problem"))),
  );
}
