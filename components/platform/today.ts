// A delete runs with the settings of an earlier update. What says how to reach things may have changed since, and is
// taken from today's stack. What says which cluster it is, and where, never is.
import { isDeepStrictEqual } from "node:util";
import { dig, isData } from "../../lib/data";
import type { Strings } from "../../lib/objects";
import { secretRefsIn } from "../../lib/secrets";
import type { Cluster } from "../model/cluster";
import { clustersOf, type Stack } from "../model/stack";
import type { StackSettings } from "../model/settings/stack";
import { resolveStack } from "./resolve";

type Path = readonly PropertyKey[];

/** A stack, and the values of those of its secrets that can be read. */
export interface Version {
  readonly stack: Stack;
  readonly secrets: Strings;
}

/** A setting that today's stack may supply. */
export interface Renewal {
  readonly path: Path;
  /** Set for the credentials of this cluster's infrastructure. */
  readonly cluster?: string;
  readonly state: "same" | "changed" | "unreadable";
}

const SITE = ["mirror", "proxies", "extraCaCerts"];
/** The last two go with the image. */
const KIND = [["image"], ["etcdImageTag"], ["network", "cni"]];

export const BOOTSTRAP_KUBECONFIG = ["bootstrap", "kubeconfig"];

/** A name may stand for other secrets in the two versions, so today's get names of their own. */
const TODAY = "today's ";

function withSecrets(value: unknown, replace: (name: string) => unknown): unknown {
  return secretRefsIn(value).reduce((result, { name, path }) => withValue(result, path, replace(name)), value);
}

function withValue(value: unknown, [key, ...rest]: Path, replacement: unknown): unknown {
  if (key === undefined) return replacement;
  const item = withValue(dig(value, key), rest, replacement);
  return Array.isArray(value) ? value.with(Number(key), item) : { ...(isData(value) && value), [key]: item };
}

export const namesake = (stack: Stack, { name, settings, isManagement }: Cluster): Cluster | undefined =>
  (isManagement ? [stack.management] : stack.workloads).find(
    (other) => other.name === name && other.settings.infrastructure === settings.infrastructure,
  );

function placesOf(stored: Stack, today: Stack): Omit<Renewal, "state">[] {
  const ofCluster = (cluster: Cluster): Omit<Renewal, "state">[] => {
    const own = [...cluster.path, cluster.settings.infrastructure];
    return [
      ...SITE.map((key) => ({ path: [...cluster.path, key] })),
      ...(cluster.infrastructure.lifecycle.tenancy?.renewal?.settings ?? []).map((key) => ({ path: [...own, key] })),
      ...secretRefsIn(cluster.own, own)
        .filter(({ path }) => dig(today.settings, ...path) !== undefined)
        .map(({ path }) => ({ path, cluster: cluster.name })),
    ];
  };
  // To add or to drop the kubeconfig would change where the bootstrap cluster is.
  const isExisting = [stored, today].every(({ settings }) => settings.bootstrap.kubeconfig);
  const bootstrap = stored.settings.bootstrap.kubeconfig ? [] : KIND.map((path) => ["bootstrap", ...path]);
  return [
    ...[...SITE, "timeouts"].map((key) => ({ path: [key] })),
    ...(isExisting ? [BOOTSTRAP_KUBECONFIG] : bootstrap).map((path) => ({ path })),
    ...clustersOf(stored).flatMap((cluster) => (namesake(today, cluster) ? ofCluster(cluster) : [])),
  ];
}

/** Those of today's settings that `renewalsOf` compares, for the secrets that they name. */
export const renewableSettings = (stored: Stack, today: Stack): unknown[] =>
  placesOf(stored, today).map(({ path }) => dig(today.settings, ...path));

export function renewalsOf(stored: Version, today: Version): Renewal[] {
  const revealed = ({ stack, secrets }: Version, path: Path): unknown =>
    withSecrets(dig(stack.settings, ...path), (name) => secrets[name]);
  return placesOf(stored.stack, today.stack).map((place) => {
    const { path } = place;
    const isReadable = secretRefsIn(dig(today.stack.settings, ...path)).every(({ name }) => name in today.secrets);
    const isSame = isDeepStrictEqual(revealed(stored, path), revealed(today, path));
    return { ...place, state: !isReadable ? "unreadable" : isSame ? "same" : "changed" };
  });
}

/** The stored version with these settings of today's. */
export function renew(stored: Version, today: Version, renewals: readonly Renewal[]): Version {
  const settings = renewals.reduce<unknown>(
    (result, { path }) =>
      withValue(
        result,
        path,
        withSecrets(dig(today.stack.settings, ...path), (name) => Object.freeze({ secret: TODAY + name })),
      ),
    stored.stack.settings,
  );
  const secrets = Object.entries(today.secrets).map(([name, value]): [string, string] => [TODAY + name, value]);
  return {
    stack: resolveStack(stored.stack.config, settings as StackSettings),
    secrets: { ...stored.secrets, ...Object.fromEntries(secrets) },
  };
}
