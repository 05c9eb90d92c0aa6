// The days left on each certificate that a cluster depends on.
import { expiryOf } from "../../lib/certificates";
import { fromBase64, when } from "../../lib/data";
import { idOf, type KubeObject, nameOf, ofKind } from "../../lib/objects";
import { hasNode, machinesOf } from "../cluster/machines";
import { isControlPlane } from "../model/kinds";
import { describe, start, type Subject } from "./advice";
import type { Observation } from "./observe";
import { type CertificateReport, type Finding, type Judged, problem, skipped, warning } from "./report";

const DAY_MS = 86_400_000;
const PROBLEM_DAYS = 7;
/** Everything that renews itself does so earlier. */
const WARNING_DAYS = 28;
/** Nothing renews a CA, and the way out takes planning. */
const CA_WARNING_DAYS = 365;
/** How long cert-manager may take over a renewal. */
const RENEWAL_MS = 3_600_000;

interface Certificate {
  readonly name: string;
  readonly expires: Date | undefined;
  readonly next: string;
  readonly warningDays?: number;
  /** It is short-lived by design, and its renewal is not yet late. */
  readonly isOnSchedule?: boolean;
  /** It is not the stack's, so it never makes the cluster unhealthy. */
  readonly isForeign?: boolean;
}

const dateOf = (time: string | undefined): Date | undefined => (time ? new Date(time) : undefined);

const clientExpiryOf = (kubeconfig: string | undefined): Date | undefined =>
  expiryOf(fromBase64(/client-certificate-data"?:\s*"?([\w+/=]+)/.exec(kubeconfig ?? "")?.[1] ?? ""));

const authorities = ({ credentials }: Observation): Certificate[] =>
  Object.entries(credentials?.recovery ?? {}).map(([name, data]) => ({
    name: `CA ${name}`,
    expires: expiryOf(fromBase64(data["tls.crt"] ?? "")),
    next: "Cluster API cannot renew a CA: build a new cluster and move the workloads to it",
    warningDays: CA_WARNING_DAYS,
  }));

function issued(subject: Subject, { expected, inside }: Observation): Certificate[] {
  const own = new Set(expected.components.flatMap(({ objects }) => objects.map(idOf)));
  return ofKind(inside?.value?.objects ?? [], "Certificate").map((item) => ({
    name: `Certificate ${item.metadata.namespace ?? ""}/${item.metadata.name}`,
    expires: dateOf(item.status?.notAfter),
    next: `cert-manager has not renewed it: ${describe(subject.cluster.name, item)}`,
    isOnSchedule: Date.parse(item.status?.renewalTime ?? "") + RENEWAL_MS > subject.now.getTime(),
    isForeign: !own.has(idOf(item)),
  }));
}

function controlPlaneMachines({ expected, managed }: Observation): KubeObject[] {
  const live = managed?.value?.view.in(expected.cluster.name) ?? [];
  return expected.objects.filter(isControlPlane).flatMap((plane) => machinesOf(plane, live).filter(hasNode));
}

function findingsOf(certificate: Certificate, expires: string, daysLeft: number): Finding[] {
  const { name, next, warningDays = WARNING_DAYS, isOnSchedule, isForeign } = certificate;
  if (daysLeft >= warningDays || (isOnSchedule && daysLeft >= 0)) return [];
  const text = `${name} ${daysLeft < 0 ? "expired" : "expires"} at ${expires}`;
  return [(daysLeft < PROBLEM_DAYS && !isForeign ? problem : warning)("certificates", text, next)];
}

/** `stored` is the kubeconfig that the last `up` left in Pulumi's state. */
export function judgeCertificates(
  subject: Subject,
  observation: Observation,
  stored: string | undefined,
): Judged<CertificateReport[]> {
  const { cluster, now } = subject;
  const { kubeconfig } = observation;
  const machines = ofKind(controlPlaneMachines(observation), "Machine").map((machine) => ({
    name: nameOf(machine),
    expires: dateOf(machine.status?.certificatesExpiryDate),
    next: `replace the machines: set ${cluster.path.join(".")}.controlPlane.rolloutAfter to now, and run ${start(subject)}`,
  }));
  const all: Certificate[] = [
    ...authorities(observation),
    ...machines,
    ...issued(subject, observation),
    { name: "the stack's kubeconfig", expires: clientExpiryOf(stored), next: `run ${start(subject)}, which renews it` },
    {
      name: `Secret ${cluster.name}-kubeconfig`,
      expires: clientExpiryOf(kubeconfig?.value),
      next: "the control plane provider has not renewed it: read its log",
    },
  ];
  const dated = all.flatMap((certificate) => {
    if (!certificate.expires) return [];
    const expires = certificate.expires.toISOString();
    const daysLeft = Math.floor((certificate.expires.getTime() - now.getTime()) / DAY_MS);
    return {
      report: { name: certificate.name, expires, daysLeft },
      findings: findingsOf(certificate, expires, daysLeft),
    };
  });
  const undated = machines.filter(({ expires }) => !expires).map(({ name }) => name);
  return {
    value: dated.map(({ report }) => report).sort((a, b) => a.daysLeft - b.daysLeft),
    findings: [
      ...dated.flatMap(({ findings }) => findings),
      ...when(
        undated.length > 0,
        skipped("certificates", `the certificates of ${undated.join(", ")}: the control plane provider gives no date`),
      ),
      ...when(kubeconfig?.error, skipped("certificates", `Cluster API's kubeconfig: ${kubeconfig?.error ?? ""}`)),
    ],
  };
}
