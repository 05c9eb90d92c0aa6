// Messages name commands as the manual does: "run pulumi up". Where a message is printed, each becomes a line that works
// when pasted: `coppice` is seldom on PATH, `kubectl` may be only in the cache, and `pulumi` knows nothing of .coppice/.

/** What the printed commands are about. */
export interface Addressee {
  /** The project's folder, if the user is not in it. */
  readonly root?: string;
  /** As Pulumi knows it. */
  readonly stack?: string;
  /** As the user named it, which may be by its file. */
  readonly argument?: string;
  /** A workload cluster. */
  readonly cluster?: string;
}

let addressee: Addressee = { stack: process.env.COPPICE_COMMAND_STACK };

export function addressCommands(known: Addressee): void {
  addressee = { ...addressee, ...known };
}

export const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** Every project has this script, since Pulumi runs the steps through it. */
export const launcher = ({ root }: Addressee = addressee): string =>
  process.env.COPPICE_COMMAND ?? `npm${root === undefined ? "" : ` --prefix ${quoted(root)}`} run -s coppice --`;

/** Has the program and the steps print the same commands as this process. */
export const commandEnv = (): NodeJS.ProcessEnv => ({
  COPPICE_COMMAND: launcher(),
  COPPICE_COMMAND_STACK: addressee.stack,
});

/** A command follows one of these. Elsewhere, as in "pulumi up refuses that", it is only a sentence's subject. */
const INTRODUCTION = /(?<=\b(?:(?<!npm )[Rr]un:?|see(?: what)?|[Uu]se|with|output of|which|COPPICE_\w+=\S+) |`)/.source;

const command = (pattern: string): RegExp => new RegExp(`${INTRODUCTION}${pattern}(?![\\w-])`, "g");

const OF_A_CLUSTER = "recover|backup (?:now|list|verify|restore)";
const COPPICE = command(`coppice (start|plan|status|render|doctor|adopt|mirror|flux export|${OF_A_CLUSTER})`);
const PULUMI = command(
  "(coppice )?pulumi (up|destroy|refresh|cancel|config set|state [a-z]+|stack (?:import|output|change-secrets-provider))",
);
const KUBECTL = command("kubectl(?= --context )");

/** What follows a match, to the end of its command. */
const restOf = (text: string, match: string, at: number): string =>
  text.slice(at + match.length).replace(/[`\n].*/s, "");

function withStack(verb: string, rest: string): string {
  const { stack, argument = stack, cluster } = addressee;
  if (argument === undefined) return /^($| --)/.test(rest) ? `${verb} STACK` : verb;
  const isNext = (name = argument): boolean =>
    rest.startsWith(` ${name}`) && !/^[\w-]/.test(rest.slice(name.length + 1));
  if ([argument, quoted(argument), stack].some((name) => isNext(name))) return verb;
  const isOfWorkload = cluster !== undefined && new RegExp(OF_A_CLUSTER).test(verb);
  return `${verb} ${quoted(argument)}${isOfWorkload ? ` --cluster ${cluster}` : ""}`;
}

/** A message with its commands spelled out. A second pass, as when `start` repeats what a step said, changes nothing. */
export function pasteable(message: string): string {
  const { stack, argument = stack } = addressee;
  // Whoever runs Pulumi by itself has a `pulumi` that works, and a stack selected.
  const isLaunched = stack !== undefined || process.env.COPPICE_COMMAND !== undefined;
  return message
    .replace(
      COPPICE,
      (match, verb: string, at: number, text: string) => `${launcher()} ${withStack(verb, restOf(text, match, at))}`,
    )
    .replace(PULUMI, (match, own: string | undefined, verb: string, at: number, text: string) => {
      if (own === undefined && !isLaunched) return match;
      const lacksStack = stack !== undefined && !restOf(text, match, at).includes("--stack");
      return `${launcher()} pulumi ${verb}${lacksStack ? ` --stack ${quoted(stack)}` : ""}`;
    })
    .replace(KUBECTL, (match) => (argument === undefined ? match : `${launcher()} kubectl ${quoted(argument)}`));
}
