import * as pulumi from "@pulumi/pulumi";
import { mapValues } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { readSecrets, revealFrom, secretNamesIn } from "../../lib/secrets";
import { downloadToolsFrom } from "../../lib/tools";
import { clustersAmong } from "../cluster/view";
import { protectedNamesOf } from "../model/stack";
import { Refusal } from "../resources/refusal";
import { Platform, type PlatformArgs, type PlatformOutputs } from "./component";
import { type Deployed, hashSecrets, packDeployed, unpackDeployed } from "./deployed";
import { machineChecks, requireChecks, siteChecks } from "./preflight";
import { NAMESPACE, ownKeys, parseDelivered, projectRoot } from "./project";
import { reviewStack } from "./review";
import { outsideOf, upstreamOf } from "./session";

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

/** What the last successful update left, read back from this stack's own outputs. */
async function readDeployed(): Promise<Deployed | undefined> {
  const name = `${pulumi.getOrganization()}/${pulumi.getProject()}/${pulumi.getStack()}`;
  const output = await new pulumi.StackReference("deployed", { name }).getOutputDetails("deployed");
  return unpackDeployed(output.secretValue);
}

/** Reads and checks the stack's configuration, and renders it. Whatever can be refused is, before any resource exists. */
export async function loadPlatform(): Promise<PlatformArgs> {
  const root = projectRoot();
  const { stack, warnings } = parseDelivered(readConfig(), pulumi.getStack(), root);
  for (const warning of warnings) await pulumi.log.warn(warning);
  const secrets = readSecrets(stack.settings.secrets, secretNamesIn(stack.settings), root);
  const reveal = revealFrom(secrets);
  const outside = outsideOf(stack, reveal, root);
  downloadToolsFrom(() => outside);

  const previous = await readDeployed();
  const { plan, objects, rendered } = await reviewStack(stack, previous, upstreamOf(stack, outside), secrets);
  if (!rendered || plan.refusals.length > 0) throw new CoppiceError(plan.refusals.join("\n"));
  for (const { cluster, name, reasons, data } of plan.uninstalls)
    await pulumi.log.warn(`${cluster}: this uninstalls ${name}, because ${reasons.join(", ")}; ${data}.`);
  for (const warning of plan.warnings) await pulumi.log.warn(warning);
  if (!pulumi.runtime.isDryRun())
    await requireChecks({
      ...machineChecks(stack, root, previous !== undefined),
      ...siteChecks(stack, { command: "up", reveal, deployed: clustersAmong(previous?.objects ?? []) }),
    });

  return {
    stack,
    rendered,
    input: { format: 1, id: `${pulumi.getProject()}/${pulumi.getStack()}`, config: stack.config, secrets },
    deployed: packDeployed({ format: 1, objects, protected: protectedNamesOf(stack), secrets: hashSecrets(secrets) }),
  };
}

/** A whole Pulumi program: `module.exports = require("coppice").program`. */
export async function program(): Promise<PlatformOutputs> {
  // Pulumi takes a stack trace for each of thousands of promises, and its hook looks for source maps that we do not have.
  Reflect.deleteProperty(Error, "prepareStackTrace");
  Error.stackTraceLimit = 3;
  const args = await loadPlatform().catch((error: unknown) => {
    throw error instanceof CoppiceError ? new Refusal(error.message) : error;
  });
  return new Platform("platform", args).outputs;
}
