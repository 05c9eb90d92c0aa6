import path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { mapValues, merge, plain } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import type { Strings } from "../../lib/objects";
import { dnsLabel } from "../../lib/schema";
import { readSecrets, revealFrom, secretNamesIn } from "../../lib/secrets";
import { downloadToolsFrom } from "../../lib/tools";
import { clustersAmong } from "../cluster/view";
import { pendingText } from "../model/pending";
import { clustersOf, protectedNamesOf, type Stack } from "../model/stack";
import { Refusal } from "../resources/refusal";
import { tuneRuntime } from "../resources/runtime";
import { adoptionOf } from "./adoption";
import { outputName, Platform, type PlatformArgs, type PlatformOutputs } from "./component";
import { type Deployed, hashSecrets, packDeployed, unpackDeployed } from "./deployed";
import { type Parsed, parseStack } from "./parse";
import { machineChecks, requireChecks, siteChecks } from "./preflight";
import { NAMESPACE, ownKeys, parseDelivered, projectRoot } from "./project";
import { presentMoment, reviewStack } from "./review";
import { outsideOf, upstreamOf } from "./session";
import { nextRevision, type Observed, observeUpdate, unfinishedOf, updateMarker } from "./unfinished";

function parseValue(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function readConfig(): Record<string, unknown> {
  const config = ownKeys(pulumi.runtime.allConfig());
  const secretKeys = JSON.parse(process.env.PULUMI_CONFIG_SECRET_KEYS ?? "[]") as string[];
  // By now such a value is plain text like any other, and would be shown in previews.
  const encrypted = Object.keys(config).filter((key) => key !== "secrets" && secretKeys.includes(NAMESPACE + key));
  if (encrypted.length > 0)
    throw new CoppiceError(
      `${encrypted.join(", ")}: holds an encrypted value; those belong in coppice:secrets, and a setting names one as {secret: NAME}`,
    );
  return mapValues(config, parseValue);
}

/** What the last successful update left, read back from this stack's own outputs, and what runs now. */
async function readPrevious(platform: string | undefined): Promise<{ previous?: Deployed; observed?: Observed }> {
  const name = `${pulumi.getOrganization()}/${pulumi.getProject()}/${pulumi.getStack()}`;
  const self = new pulumi.StackReference(outputName("deployed", platform), { name });
  const read = async (key: string): Promise<unknown> =>
    (await self.getOutputDetails(outputName(key, platform))).secretValue;
  const previous = unpackDeployed(await read("deployed"));
  const seconds = pulumi.runtime.isDryRun() ? 0 : 60;
  return { previous, observed: previous && (await observeUpdate(String(await read("kubeconfig")), previous, seconds)) };
}

export interface PlatformOptions {
  /** What a stack file has under `config`, without the prefix `coppice:`. By default it is read from there. */
  readonly config?: Readonly<Record<string, unknown>>;
  /** The values of the secrets that the settings name. */
  readonly secrets?: Readonly<Strings>;
  /** Tells this platform from the program's others. It is part of every URN, so it can never change. */
  readonly id?: string;
}

function parse({ config, secrets }: PlatformOptions, root: string): Parsed {
  const written = config ? plain(config) : readConfig();
  const all = secrets ? { ...written, secrets: merge(written.secrets, secrets, Object.keys(secrets)) } : written;
  return config ? parseStack(all, (file) => path.resolve(root, file)) : parseDelivered(all, pulumi.getStack(), root);
}

/** The clusters of each platform that this program has loaded, by its `id`. */
const loaded = new Map<string | undefined, string[]>();

/** Platforms are built side by side, so neither would see that the other is about to take a cluster's name. */
function register(id: string | undefined, stack: Stack): void {
  if (id !== undefined && !dnsLabel().safeParse(id).success)
    throw new CoppiceError(`loadPlatform: id must be lower-case letters, digits and '-', found ${JSON.stringify(id)}`);
  if (loaded.has(id)) throw new CoppiceError("loadPlatform: each platform of a program needs an id of its own.");
  const names = clustersOf(stack).map(({ name }) => name);
  const taken = [...loaded.values()].flat().find((name) => names.includes(name));
  if (taken !== undefined)
    throw new CoppiceError(`loadPlatform: another platform of this program already has a cluster named ${taken}.`);
  loaded.set(id, names);
}

/** Checks a platform's settings, and renders it. Whatever can be refused is, before any resource exists. */
export async function loadPlatform(options: PlatformOptions = {}): Promise<PlatformArgs> {
  const { id } = options;
  const root = projectRoot();
  const { stack, warnings } = parse(options, root);
  register(id, stack);
  for (const warning of warnings) await pulumi.log.warn(warning);
  const secrets = readSecrets(stack.settings.secrets, secretNamesIn(stack.settings), root);
  const reveal = revealFrom(secrets);
  const outside = outsideOf(stack, reveal, root);
  downloadToolsFrom(() => outside);

  const { previous, observed } = await readPrevious(id);
  const adoption = adoptionOf(stack.management.name);
  const baseline = previous ? { ...previous, ...observed } : adoption?.baseline;
  const moment = presentMoment();
  const { plan, objects, rendered } = await reviewStack(stack, baseline, upstreamOf(stack, outside), secrets, moment);
  if (!rendered || plan.refusals.length > 0) throw new CoppiceError(plan.refusals.join("\n"));
  for (const { cluster, name, reasons, data } of plan.uninstalls)
    await pulumi.log.warn(`${cluster}: this uninstalls ${name}, because ${reasons.join(", ")}; ${data}.`);
  for (const item of plan.pending) await pulumi.log.warn(`Pending: ${pendingText(item)}.`);
  for (const warning of plan.warnings) await pulumi.log.warn(warning);
  if (!pulumi.runtime.isDryRun() && !adoption)
    await requireChecks({
      ...machineChecks(stack, root, previous !== undefined),
      ...siteChecks(stack, {
        command: "up",
        reveal,
        deployed: clustersAmong(previous?.objects ?? []),
        replaced: plan.replacements,
      }),
    });

  const deployed: Deployed = {
    format: 1,
    objects,
    protected: protectedNamesOf(stack),
    secrets: hashSecrets(secrets),
    revision: nextRevision(previous, observed),
  };
  return {
    id,
    stack,
    rendered,
    input: {
      format: 1,
      id: [pulumi.getProject(), pulumi.getStack(), ...(id ? [id] : [])].join("/"),
      config: stack.config,
      secrets,
    },
    deployed: packDeployed(deployed),
    marker: updateMarker(deployed),
    unfinished: unfinishedOf(observed, plan, objects),
    planned: moment.now,
    kept: adoption?.kept,
  };
}

/** A whole Pulumi program: `module.exports = require("coppice").program`. */
export async function program(): Promise<PlatformOutputs> {
  tuneRuntime();
  const args = await loadPlatform().catch((error: unknown) => {
    throw error instanceof CoppiceError ? new Refusal(error.message) : error;
  });
  return new Platform("platform", args).outputs;
}
