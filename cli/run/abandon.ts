// Pulumi deletes a workload cluster and its units through the management cluster's API, and stops if that is gone. No
// step can tell it otherwise, since a destroy goes by the state alone. So the state is told first.
import { parseArgs } from "node:util";
import { isLost, shareCas } from "../../components/management-cluster/loss";
import type { StackInput } from "../../components/model/session";
import { fromStoredInput } from "../../components/model/steps";
import { openSession } from "../../components/platform/session";
import type { Credentials } from "../../lib/credentials";
import { dig } from "../../lib/data";
import { privateFile } from "../../lib/files";
import { log } from "../../lib/progress";
import { exportState, pulumi } from "../pulumi";
import { parseRevealed } from "../target";
import { requireConsent } from "./confirm";
import { stackFlag } from "./engine";

interface Resource {
  readonly urn: string;
  readonly type: string;
  readonly inputs?: { readonly delete?: string; readonly stdin?: string };
  readonly outputs?: { readonly stdout?: string };
  readonly protect?: boolean;
  readonly deletedWith?: string;
  retainOnDelete?: boolean;
}

const resourcesIn = (state: unknown): Resource[] => (dig(state, "deployment", "resources") ?? []) as Resource[];

/** A program may have several platforms, which only this part of a URN tells apart. */
const platformOf = ({ urn }: Resource): string | undefined => /^.*coppice:index[^:$]*:Platform\$/.exec(urn)?.[0];

const stepOf = ({ inputs }: Resource): string | undefined => / -- step ([a-z-]+)$/.exec(inputs?.delete ?? "")?.[1];

const needsApi = (item: Resource): boolean =>
  !item.retainOnDelete &&
  item.deletedWith === undefined &&
  (item.type.startsWith("kubernetes:") || ["release", "retire-hosts"].includes(stepOf(item) ?? ""));

const workloadCredentialsIn = (resources: readonly Resource[]): Credentials[] =>
  resources
    .filter(({ urn }) => /:WorkloadCluster\$command:local:Command::[^/]+\/access$/.test(urn))
    .flatMap(({ outputs }) => (outputs?.stdout ? (JSON.parse(outputs.stdout) as Credentials) : []));

/** What Pulumi would fail to delete, because its management cluster is lost. */
async function strandedIn(resources: readonly Resource[]): Promise<Set<string>> {
  const stranded = new Set<string>();
  for (const teardown of resources.filter((item) => stepOf(item) === "teardown")) {
    const own = resources.filter(
      (item) => platformOf(item) === platformOf(teardown) && platformOf(item) && needsApi(item),
    );
    if (own.length === 0) continue;
    const input = fromStoredInput(JSON.parse(teardown.inputs?.stdin ?? "") as object) as StackInput & {
      credentials: Credentials;
    };
    if (await isLost(openSession(input), input.credentials)) for (const { urn } of own) stranded.add(urn);
  }
  return stranded;
}

/** With one of these, `destroy` removes only a part of the stack, or nothing. */
const NOT_WHOLE = /^(-[htx]|--(help|preview-only|target|exclude))/;

function isAgreed(args: string[]): boolean {
  const { yes } = parseArgs({ args, strict: false, options: { yes: { type: "boolean", short: "y" } } }).values;
  return yes === true || yes === "true" || /^(1|true)$/i.test(process.env.PULUMI_SKIP_CONFIRMATIONS ?? "");
}

/** Readies the state for `pulumi destroy`, and returns the flags to add to that. */
export async function prepareDestroy(root: string, stack: string | undefined, args: string[]): Promise<string[]> {
  if (args.some((word) => NOT_WHOLE.test(word))) return [];
  // Pulumi itself says best why a stack cannot be read.
  const json = await exportState(root, "--show-secrets", ...stackFlag(stack)).catch(() => "{}");
  const resources = resourcesIn(parseRevealed(json));
  // Pulumi refuses these, and the state must then be as it was.
  if (resources.some(({ protect }) => protect) || !(isAgreed(args) || process.stdin.isTTY)) return [];
  shareCas(workloadCredentialsIn(resources));
  const stranded = await strandedIn(resources);
  if (stranded.size === 0) return [];

  log("The management cluster is lost, so this destroy drops its workload clusters' objects from the state undeleted.");
  if (!isAgreed(args)) await requireConsent();
  const state: unknown = JSON.parse(json);
  for (const item of resourcesIn(state)) if (stranded.has(item.urn)) item.retainOnDelete = true;
  await pulumi(
    root,
    "stack",
    "import",
    ...stackFlag(stack),
    "--file",
    privateFile("state.json", JSON.stringify(state)),
  );
  return ["--yes"];
}
