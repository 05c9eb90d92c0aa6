// Finds and reads today's stack file for a delete, which gets no configuration from Pulumi.
import path from "node:path";
import { apiAddressOf } from "../../components/model/cluster";
import {
  findStackFile,
  loadStack,
  projectRoot,
  type StackFile,
  stackFileNamed,
} from "../../components/platform/project";
import type { Version } from "../../components/platform/today";
import type { Credentials } from "../../lib/credentials";
import { dig } from "../../lib/data";
import { CoppiceError, messageOf } from "../../lib/errors";
import type { Strings } from "../../lib/objects";
import { log } from "../../lib/progress";
import { secretNamesIn } from "../../lib/secrets";
import { secretsFor, type Target } from "../target";

/** What a step knows of its stack. An earlier release gave those of a workload cluster no `id`. */
export interface Clues {
  readonly id?: string;
  readonly management: string;
  readonly credentials?: Credentials;
  readonly workload?: string;
}

function candidates({ id }: Clues): StackFile[] {
  const [root, name] = [projectRoot(), id?.split("/")[1]];
  const given = (process.env.COPPICE_STACK_FILE ?? "").split(path.delimiter).filter(Boolean);
  if (given.length > 0)
    return given.map((file) => {
      const absolute = path.resolve(root, file);
      return { root, file: absolute, name: name ?? findStackFile(absolute).name };
    });
  // Another stack may have clusters of the same names, so the file is never guessed.
  if (name === undefined) throw new CoppiceError("the release that recorded this delete did not record its stack");
  return [stackFileNamed(name, root)];
}

function fits({ stack }: Target, { id, management, credentials, workload }: Clues): boolean {
  const address = apiAddressOf(stack.management);
  const isElsewhere =
    id === undefined && address !== undefined && credentials && new URL(credentials.server).hostname !== address;
  return (
    stack.management.name === management &&
    !isElsewhere &&
    (workload === undefined || stack.workloads.some(({ name }) => name === workload))
  );
}

function findTarget(clues: Clues): Target {
  const files = candidates(clues);
  const found = files.flatMap((file) => {
    try {
      return [{ ...file, stack: loadStack(file).stack }];
    } catch (error) {
      if (files.length === 1) throw error;
      return [];
    }
  });
  // A stack's only platform has the stack's file, even if that now gives its cluster another name.
  const isOwnFile = files.length === 1 && !clues.workload && clues.id?.split("/").length === 2;
  const [target, ...others] = found.filter((item) => isOwnFile || fits(item, clues));
  const cluster = clues.workload ?? clues.management;
  if (!target) throw new CoppiceError(`no valid stack file has this cluster ${cluster}`);
  if (others.length > 0) throw new CoppiceError(`several stack files have a cluster ${cluster}`);
  return target;
}

export const firstLine = (error: unknown): string => messageOf(error).replace(/\.?(\n.*)?$/s, "");

/** One secret that cannot be read must not cost the others. All that are encrypted take one call of Pulumi. */
async function readableSecrets(target: Target, settings: unknown): Promise<Strings> {
  const names = secretNamesIn(settings);
  const encrypted = names.filter((name) => dig(target.stack.settings.secrets[name], "secure"));
  const groups = [encrypted, ...names.filter((name) => !encrypted.includes(name)).map((name) => [name])];
  const read = (group: string[]): Promise<Strings> =>
    secretsFor(
      target,
      group.map((secret) => Object.freeze({ secret })),
    ).catch((error: unknown) => {
      log(`warning: the stored value stands in for the secret ${group.join(", ")}: ${firstLine(error)}.`);
      return {};
    });
  return Object.fromEntries((await Promise.all(groups.map(read))).flatMap((values) => Object.entries(values)));
}

/** Today's stack, with the secrets that `needs` names. Undefined, after a notice, where there is none to be had. */
export async function readToday(clues: Clues, needs: (target: Target) => unknown): Promise<Version | undefined> {
  let target: Target;
  try {
    target = findTarget(clues);
  } catch (error) {
    log(`Using the stored settings: ${firstLine(error)}. COPPICE_STACK_FILE can name a file with today's.`);
    return undefined;
  }
  return { stack: target.stack, secrets: await readableSecrets(target, needs(target)) };
}
