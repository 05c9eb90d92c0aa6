// What `status --format json` prints. Monitors read it, so a field may be added and none may change: see docs/health.md.
import { pasteable } from "../../lib/commands";
import type { Pending } from "../model/pending";

export interface Finding {
  /** A `problem` makes its cluster unhealthy. `skipped` names a check that could not be made. */
  readonly level: "problem" | "warning" | "skipped";
  /** `api`, `cluster`, `machines`, `nodes`, `etcd`, `hosts`, `backup`, `certificates`, or the name of a component. */
  readonly area: string;
  readonly message: string;
  /** What to do about it. Every problem and warning has one. */
  readonly next?: string;
}

export interface Tally {
  readonly ready: number;
  readonly wanted: number;
}

export interface MachineReport {
  readonly name: string;
  readonly version: string;
  readonly ready: boolean;
}

export interface ComponentReport {
  readonly name: string;
  readonly ready: boolean;
}

export interface CertificateReport {
  readonly name: string;
  readonly expires: string;
  readonly daysLeft: number;
}

export interface BackupReport {
  /** Null if there is no snapshot. */
  readonly newest: string | null;
  readonly ageSeconds: number | null;
  readonly overdue: boolean;
  readonly source: "bucket" | "cluster";
}

/** Null stands for what was not observed, or does not apply. */
export interface ClusterReport {
  readonly name: string;
  readonly phase: string;
  readonly healthy: boolean;
  readonly reachable: boolean;
  /** The control plane's, as the stack has it, less what is pending. */
  readonly version: string;
  readonly machines: (Tally & { readonly items: MachineReport[] }) | null;
  readonly nodes: Tally | null;
  readonly etcd: Tally | null;
  readonly components: ComponentReport[];
  readonly units: ComponentReport[];
  readonly backup: BackupReport | null;
  readonly certificates: CertificateReport[];
  readonly findings: Finding[];
}

export interface Report {
  readonly format: 1;
  readonly stack: string;
  readonly time: string;
  readonly healthy: boolean;
  readonly clusters: ClusterReport[];
  /** What the stack asks for, and no update has been allowed to do yet. */
  readonly pending: Pending[];
  /** Those that concern no one cluster. */
  readonly findings: Finding[];
}

/** One part of a cluster's report, with what is wrong there. */
export interface Judged<T> {
  readonly value: T;
  readonly findings: Finding[];
}

const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

const finding =
  (level: Finding["level"]) =>
  (area: string, message: string, next: string): Finding => ({
    level,
    area,
    message: oneLine(message),
    next: pasteable(next),
  });

export const problem = finding("problem");
export const warning = finding("warning");
export const skipped = (area: string, message: string): Finding => ({
  level: "skipped",
  area,
  message: oneLine(message),
});

export const isHealthy = (findings: readonly Finding[]): boolean => findings.every(({ level }) => level !== "problem");
