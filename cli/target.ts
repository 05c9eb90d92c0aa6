import { type Applied, appliedIn } from "../components/drift/applied";
import type { Cluster } from "../components/model/cluster";
import type { Session } from "../components/model/session";
import { clustersOf, type Stack } from "../components/model/stack";
import { type Deployed, unpackDeployed } from "../components/platform/deployed";
import {
  findStackFile,
  loadStack,
  NAMESPACE,
  projectName,
  projectRoot,
  type StackFile,
} from "../components/platform/project";
import { downloadSettings, outsideOf, upstreamOf } from "../components/platform/session";
import { addressCommands } from "../lib/commands";
import type { Access } from "../lib/credentials";
import { type Data, dig, isData } from "../lib/data";
import type { Outside } from "../lib/download";
import { CoppiceError, messageOf } from "../lib/errors";
import type { Strings } from "../lib/objects";
import { log } from "../lib/progress";
import { readSecrets, revealFrom, secretNamesIn, type SecretSources } from "../lib/secrets";
import { downloadToolsFrom } from "../lib/tools";
import { warnOfHiddenBackend } from "./backend";
import { exportState, pulumi } from "./pulumi";

/** The stack that a command was given. */
export interface Target extends StackFile {
  readonly stack: Stack;
}

export function openTarget(argument: string): Target {
  const file = findStackFile(argument);
  addressCommands({ argument, stack: file.name, root: file.root === projectRoot() ? undefined : file.root });
  const { stack, warnings } = loadStack(file);
  for (const warning of warnings) log(`warning: ${warning}`);
  const target = { ...file, stack };
  // Pulumi decrypts the secrets that a download may need, so it cannot wait for them to download itself.
  downloadToolsFrom((name) => outsideFor(target, name !== "pulumi"));
  return target;
}

/** The values of the secrets that some settings name. Pulumi decrypts those that are encrypted. */
export async function secretsFor({ stack, root, name, file }: Target, settings: unknown): Promise<Strings> {
  const names = secretNamesIn(settings);
  const { secrets } = stack.settings;
  if (!names.some((secret) => dig(secrets[secret], "secure"))) return readSecrets(secrets, names, root);
  const decrypted = await pulumi(root, "config", "get", `${NAMESPACE}secrets`, "--stack", name, "--config-file", file);
  return readSecrets({ ...secrets, ...(JSON.parse(decrypted) as SecretSources) }, names, root);
}

/** How this machine gets files. A secret is read only if a download may need it, so that `render` works without any. */
export async function outsideFor(target: Target, mayDecrypt = true): Promise<Outside> {
  const withoutSecrets = outsideOf(target.stack, () => "", target.root);
  const isLocal = withoutSecrets.mirror !== undefined && !/^https?:/.test(withoutSecrets.mirror);
  if (isLocal) return withoutSecrets;
  try {
    const settings = downloadSettings(target.stack);
    const secrets = mayDecrypt
      ? await secretsFor(target, settings)
      : readSecrets(target.stack.settings.secrets, secretNamesIn(settings), target.root);
    return outsideOf(target.stack, revealFrom(secrets), target.root);
  } catch (error) {
    log(`warning: only cached files can be used, since the secrets for downloads cannot be read: ${messageOf(error)}`);
    return { ...withoutSecrets, offline: true };
  }
}

export interface State {
  readonly deployed: Deployed | undefined;
  /** By cluster. They are there as soon as a cluster's API has answered, even if that update then failed. */
  readonly credentials: Record<string, Access>;
  readonly steps: string[];
  /** The stack's outputs, with their secrets revealed. */
  readonly outputs: Data;
  /** What each step printed, by its name. */
  readonly printed: Strings;
  /** Every Kubernetes object in the state. Unlike `deployed`, it has what a failed update got done. */
  readonly applied: Applied[];
}

/** The key by which Pulumi marks a secret. An object's own data, such as a chart's values, may have `plaintext` too. */
const SIGNATURE = "4dabf18193072939515e22adb298388d";

export const parseRevealed = (json: string): unknown =>
  JSON.parse(json, (_, value: unknown) =>
    isData(value) && SIGNATURE in value && typeof value.plaintext === "string" ? parseRevealed(value.plaintext) : value,
  );

export async function readState({ root, name }: StackFile): Promise<State> {
  const state = parseRevealed(await exportState(root, "--show-secrets", "--stack", name));
  const resources = (dig(state, "deployment", "resources") ?? []) as { urn: string; type: string; outputs?: Data }[];
  if (resources.length === 0) warnOfHiddenBackend(root);
  const steps = resources
    .filter(({ type }) => type === "command:local:Command")
    .map(({ urn, outputs }) => ({ name: urn.replace(/.*::/, ""), outputs }));
  const found = steps
    .filter((step) => /^provision$|\/access$/.test(step.name))
    .map(({ outputs }) => JSON.parse(String(outputs?.stdout)) as Access | { credentials: Access })
    .map((output) => ("credentials" in output ? output.credentials : output));
  return {
    deployed: unpackDeployed(resources.find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs?.deployed),
    credentials: Object.fromEntries(found.map((credentials) => [credentials.cluster, credentials])),
    steps: steps.map((step) => step.name),
    outputs: resources.find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs ?? {},
    printed: Object.fromEntries(steps.map((step) => [step.name, String(step.outputs?.stdout)])),
    applied: appliedIn(state),
  };
}

export interface ClusterOption {
  readonly cluster?: string;
}

export function clusterOf({ stack }: Target, { cluster: name = stack.management.name }: ClusterOption): Cluster {
  const cluster = clustersOf(stack).find((other) => other.name === name);
  addressCommands({ cluster: cluster?.isManagement ? undefined : name });
  if (cluster) return cluster;
  throw new CoppiceError(
    `--cluster: must be one of ${clustersOf(stack)
      .map((other) => other.name)
      .join(", ")}, found ${name}`,
  );
}

export function credentialsOf({ credentials }: State, { name }: Cluster): Access {
  const found = credentials[name];
  if (found) return found;
  throw new CoppiceError(`The cluster ${name} does not exist yet. Run pulumi up.`);
}

/** The stack as its steps have it, with all its secrets. */
export async function sessionFor(target: Target): Promise<{ session: Session; secrets: Strings }> {
  const { stack, root, name } = target;
  const [secrets, outside] = [await secretsFor(target, stack.settings), await outsideFor(target)];
  const id = `${projectName(root)}/${name}`;
  return { session: { id, stack, reveal: revealFrom(secrets), upstream: upstreamOf(stack, outside) }, secrets };
}
