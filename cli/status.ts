import { storeOf } from "../components/cluster/backup-store";
import { Bucket } from "../components/etcd-backup/snapshots";
import type { Pending } from "../components/model/pending";
import { clustersOf } from "../components/model/stack";
import { type Rendered, renderStack } from "../components/platform/objects";
import { upstreamOf } from "../components/platform/session";
import { tokensOf } from "../components/platform/urls";
import { expectedOf } from "../components/status/expected";
import { judgeCluster } from "../components/status/judge";
import { observeFleet, outcomeOf, type Sources } from "../components/status/observe";
import { type Report, skipped } from "../components/status/report";
import { textOf } from "../components/status/text";
import { within } from "../lib/concurrency";
import { connect } from "../lib/credentials";
import { dig, unique, when } from "../lib/data";
import { messageOf } from "../lib/errors";
import { QUICK } from "../lib/kube";
import type { Kube } from "../lib/kube/types";
import type { Strings } from "../lib/objects";
import { placeholders, revealFrom, secretNamesIn } from "../lib/secrets";
import { noUpstream } from "../lib/upstream";
import { redacted } from "../lib/url-credentials";
import { clusterOf, type ClusterOption, openTarget, outsideFor, readState, secretsFor } from "./target";
import type { State, Target } from "./target";

interface Options extends ClusterOption {
  readonly format?: "text" | "json";
  readonly bundle?: string;
}

/** For a download or a bucket, neither of which may hold up the report for long. */
const DOWNLOAD_SECONDS = 20;
const BUCKET_SECONDS = 5;

/** The stack's objects, without the upstream releases if those cannot be read. */
async function render(target: Target): Promise<{ rendered: Rendered; error?: string }> {
  const { stack } = target;
  try {
    const upstream = upstreamOf(stack, await outsideFor(target));
    return { rendered: await within(DOWNLOAD_SECONDS, renderStack(stack, upstream, placeholders)) };
  } catch (error) {
    return { rendered: await renderStack(stack, noUpstream, placeholders), error: redacted(messageOf(error)) };
  }
}

/** What waits is no fault, even inside a window: the scheduled update may not have run yet. */
async function withoutPending(target: Target, state: State, rendered: Rendered): Promise<[Rendered, Pending[]]> {
  const { stack } = target;
  const mayWait = clustersOf(stack).some(
    ({ settings }) => settings.hold || settings.maintenanceWindow || settings.encryptSecrets,
  );
  if (!mayWait) return [rendered, []];
  const [{ observeStack }, review] = await Promise.all([
    import("./drift.js"),
    import("../components/platform/review.js"),
  ]);
  const { baseline } = await observeStack(target, { ...state, applied: [] });
  const { plan, withheld } = await review.outcomeOf(stack, baseline, {}, { now: new Date(), windows: "closed" });
  return [withheld(rendered), plan.pending];
}

export interface KnownSecrets {
  readonly values: Strings;
  readonly errors: string[];
}

/** One that is missing must not cost the others. The encrypted ones go together, since each call starts Pulumi. */
async function readableSecrets(target: Target, names: readonly string[]): Promise<KnownSecrets> {
  const tokens = tokensOf(target.stack);
  const stored = names.filter((name) => !Object.hasOwn(tokens, name));
  const encrypted = stored.filter((name) => dig(target.stack.settings.secrets[name], "secure"));
  const groups = [encrypted, ...stored.filter((name) => !encrypted.includes(name)).map((name) => [name])];
  const refsTo = (group: string[]): object[] => group.map((secret) => Object.freeze({ secret }));
  const read = await Promise.all(groups.map((group) => outcomeOf(secretsFor(target, refsTo(group)))));
  return {
    values: Object.assign({}, tokens, ...read.map(({ value }) => value)) as Strings,
    errors: read.flatMap(({ error }) => error ?? []),
  };
}

async function sourcesOf(target: Target, state: State, names: string[], secrets: KnownSecrets): Promise<Sources> {
  const management = target.stack.management.name;
  const kubes: Record<string, Kube> = {};
  // All are opened before any is asked, since signing certificates would use up the short time that they get to answer.
  for (const name of unique([management, ...names])) {
    const credentials = state.credentials[name];
    if (credentials) kubes[name] = await connect(credentials, QUICK);
  }
  return {
    management,
    credentials: state.credentials,
    kubes,
    snapshots(cluster) {
      const store = storeOf(cluster);
      if (!store) return undefined;
      const missing = secretNamesIn([store, cluster.proxy]).filter((name) => !Object.hasOwn(secrets.values, name));
      if (missing.length > 0) return Promise.reject(new Error(`the secret ${missing.join(", ")} cannot be read`));
      // The outer limit also covers a first download of rclone.
      return within(DOWNLOAD_SECONDS, new Bucket(cluster, store, revealFrom(secrets.values), BUCKET_SECONDS).list());
    },
  };
}

function storedKubeconfig({ outputs }: State, name: string, isManagement: boolean): string | undefined {
  const value = isManagement ? outputs.kubeconfig : dig(outputs.workloadKubeconfigs, name);
  return typeof value === "string" ? value : undefined;
}

export async function status(argument: string, options: Options): Promise<void> {
  const target = openTarget(argument);
  const { stack } = target;
  const bundle = options.bundle === undefined ? undefined : (await import("./bundle.js")).bundleAt(options.bundle);
  const clusters = options.cluster === undefined ? clustersOf(stack) : [clusterOf(target, options)];
  const names = clusters.map(({ name }) => name);
  const forBuckets = clusters.map((cluster) => when<unknown>(storeOf(cluster), storeOf(cluster), cluster.proxy));

  const [state, secrets, { rendered, error }] = await Promise.all([
    readState(target),
    readableSecrets(target, bundle ? Object.keys(stack.settings.secrets) : secretNamesIn(forBuckets)),
    render(target),
  ]);
  const [current, pending] = await withoutPending(target, state, rendered);
  const whole = expectedOf(current, error === undefined ? [] : state.applied);
  const sources = await sourcesOf(target, state, names, secrets);
  const observations = await observeFleet(
    whole.filter(({ cluster }) => names.includes(cluster.name)),
    sources,
  );

  const now = new Date();
  const isFluxInGit = target.stack.settings.flux.managedBy === "git";
  const reports = observations.map((observation) => {
    const { cluster } = observation.expected;
    return judgeCluster({ stack: argument, management: sources.management, cluster, now, isFluxInGit }, observation, {
      hasBootstrap: state.steps.includes("bootstrap"),
      kubeconfig: storedKubeconfig(state, cluster.name, cluster.isManagement),
    });
  });
  const report: Report = {
    format: 1,
    stack: target.name,
    time: now.toISOString(),
    healthy: reports.every(({ healthy }) => healthy),
    clusters: reports,
    pending: pending.filter(({ cluster }) => names.includes(cluster)),
    findings: when(
      error,
      skipped("releases", `the upstream releases, so their controllers are those in Pulumi's state: ${error ?? ""}`),
    ),
  };
  const text = options.format === "json" ? `${JSON.stringify(report, undefined, 2)}\n` : textOf(report);
  await new Promise((resolve) => process.stdout.write(text, resolve));

  const providers = whole[0]?.components.flatMap(({ objects }) => objects) ?? [];
  await bundle?.({ ...sources, report, observations, providers }, state, secrets);
  // A download that was given up on would keep the process.
  process.exit(report.healthy ? 0 : 1);
}
