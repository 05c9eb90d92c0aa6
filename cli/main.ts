import { Command, Option } from "commander";
import { runMain } from "../lib/errors";

/** Each verb's file is loaded only when it runs, which keeps the quick ones quick. */
const lazy =
  <Args extends unknown[]>(load: () => Promise<(...args: Args) => unknown>) =>
  async (...args: Args): Promise<void> => {
    await (
      await load()
    )(...args);
  };

const program = new Command("coppice")
  .description("Works with a Coppice stack. STACK is a stack's name or its file's path.")
  .enablePositionalOptions();
const verb = (parent: Command, usage: string, description: string): Command =>
  parent.command(usage).description(description);
const cluster = (): Option => new Option("--cluster <name>", "a workload cluster, in place of the management cluster");
const yes = (): Option => new Option("--yes", "do not ask for confirmation");
const verbose = (): Option => new Option("--verbose", "also show each of Pulumi's resources");
const recovery = (): Option =>
  new Option("--recovery <file>", "the stack's saved `recovery` output, if the state is lost too");
const ignoreWindow = (): Option => new Option("--ignore-window", "treat every maintenance window as open");
const openWindows = (): void => void (process.env.COPPICE_IGNORE_WINDOW = "1");
const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

verb(program, "validate <stack>", "check the settings").action(
  lazy(async () => (await import("./validate.js")).validate),
);

verb(program, "settings <stack>", "print the settings after inheritance, with the origin of each value").action(
  lazy(async () => (await import("./settings.js")).settings),
);

verb(program, "render <stack>", "print the objects as YAML, with placeholders for secrets")
  .addOption(
    new Option("--target <target>", "the cluster that gets them")
      .choices(["bootstrap", "management"])
      .default("management"),
  )
  .addOption(cluster())
  .option("--own", "leave out upstream releases")
  .action(lazy(async () => (await import("./render.js")).render));

verb(program, "plan <stack>", "say what would change: what is uninstalled, and which machines are replaced or deleted")
  .option("--against <file>", "compare with an earlier `render --own`, in place of what is deployed")
  .addOption(new Option("--format <format>").choices(["markdown", "json"]).default("markdown"))
  .option("--fail-on <kinds>", "exit with 2 on any of `replace`, `delete`, `uninstall` and `drift`, joined by commas")
  .option("--limit <characters>", "the longest Markdown to write", "65000")
  .addOption(ignoreWindow())
  .on("option:ignore-window", openWindows)
  .action(lazy(async () => (await import("./plan.js")).plan));

verb(program, "comment <file>", "in a pipeline: post a file as the merge request's one Coppice comment").action(
  lazy(async () => (await import("./comment.js")).comment),
);

const pipeline = verb(program, "pipeline", "the jobs that promote a commit through the stacks of ci/pipeline.yaml");
verb(pipeline, "write", "write each stack's jobs for GitLab and GitHub")
  .option("--check", "write nothing; exit with 1 if they are out of date")
  .action(lazy(async () => (await import("./pipeline/write.js")).write));
verb(pipeline, "plan <stack>", "before a manual gate: show the live plan, and keep it for `deploy`").action(
  lazy(async () => (await import("./pipeline/jobs.js")).plan),
);
verb(
  pipeline,
  "deploy <stack>",
  "show the live plan and start, unless this commit is outdated or exceeds its approval",
).action(lazy(async () => (await import("./pipeline/jobs.js")).deploy));
verb(pipeline, "pending-commit <stack>", "print the commit that `pending` must run from, if there is one").action(
  lazy(async () => (await import("./pipeline/jobs.js")).pendingCommit),
);
verb(
  pipeline,
  "pending <stack>",
  "replace the machines that `deploy` left for a maintenance window, if it is open",
).action(lazy(async () => (await import("./pipeline/jobs.js")).pending));

verb(program, "status <stack>", "show the observed phase and health; exit with 1 unless healthy")
  .addOption(cluster())
  .addOption(new Option("--format <format>").choices(["text", "json"]).default("text"))
  .option("--bundle <file>", "also write an archive of objects, events and controller logs, with no secret in it")
  .action(lazy(async () => (await import("./status.js")).status));
verb(program, "kubeconfig <stack>", "print an administrator's kubeconfig")
  .addOption(cluster())
  .option("--oidc", "print a kubeconfig for people, which holds no credential")
  .action(lazy(async () => (await import("./kubeconfig.js")).kubeconfig));
verb(program, "kubectl <stack> [args...]", "run kubectl on the management cluster, or with --context on another")
  .passThroughOptions()
  .allowUnknownOption()
  .action(lazy(async () => (await import("./kubectl.js")).kubectl));
verb(program, "doctor [stack]", "check that this machine can run the stack").action(
  lazy(async () => (await import("./doctor.js")).doctor),
);
verb(program, "start <stack>", "repair drift and run `pulumi up`, with a local backend unless you have your own")
  .addOption(ignoreWindow())
  .on("option:ignore-window", openWindows)
  .addOption(verbose())
  .action(lazy(async () => (await import("./start.js")).start));

verb(program, "pulumi [args...]", "run Pulumi with the backend that `start` uses")
  .passThroughOptions()
  .allowUnknownOption()
  .helpOption(false)
  .action(lazy(async () => (await import("./pass-to-pulumi.js")).passToPulumi));

const backup = verb(program, "backup", "etcd snapshots");
verb(backup, "now <stack>", "take a snapshot")
  .addOption(cluster())
  .action(lazy(async () => (await import("./backup.js")).now));
verb(backup, "list <stack>", "list the snapshots")
  .addOption(cluster())
  .action(lazy(async () => (await import("./backup.js")).list));
verb(backup, "verify <stack>", "download the newest snapshot; exit with 1 if it is corrupt or overdue")
  .addOption(cluster())
  .option("--all", "check every cluster of the stack that has backups")
  .option("--restore", "also restore it into a throw-away etcd on this machine, and read what `recover` needs")
  .option("--snapshot <id>", "check this one instead, whatever its age")
  .action(lazy(async () => (await import("./backup.js")).verify));
verb(backup, "restore <stack>", "put the cluster back to a snapshot")
  .addOption(cluster())
  .option("--snapshot <id>", "as `backup list` shows it")
  .option("--from-member <node>", "use the data of an etcd member that has lost its quorum, in place of a snapshot")
  .option("--ssh <destination>", "a control plane node that runs; repeat it for each", collect)
  .option("--without-api", "restore on the nodes that can be reached, even if the API answers")
  .addOption(recovery())
  .addOption(yes())
  .action(lazy(async () => (await import("./restore.js")).restore));

verb(program, "adopt <stack>", "rebuild a lost state from the running cluster")
  .requiredOption("--kubeconfig <file>", "an administrator's, for the management cluster")
  .addOption(yes())
  .addOption(verbose())
  .action(lazy(async () => (await import("./adopt.js")).adopt));
verb(program, "recover <stack>", "build a cluster whose machines are gone again, from a snapshot")
  .addOption(cluster())
  .option("--snapshot <id>", "as `backup list` shows it; the newest by default")
  .addOption(recovery())
  .option("--accept <cluster>", "resume a cluster although it differs from the snapshot", collect)
  .addOption(yes())
  .addOption(verbose())
  .action(lazy(async () => (await import("./recover.js")).recover));

verb(verb(program, "flux", "Flux's own files"), "export <stack> <dir>", "write the flux-system folder for Git")
  .option("--check", "write nothing; exit with 1 if the folder is out of date")
  .action(lazy(async () => (await import("./flux-export.js")).fluxExport));

verb(program, "mirror <stack> <dir>", "gather the files and list the images for an air-gapped site")
  .option("--platform <os/arch...>", "the machines that will run Pulumi; this one by default")
  .option("--no-tools", "leave out the tools and Pulumi's plugins")
  .action(lazy(async () => (await import("./mirror.js")).mirror));

verb(program, "init <dir>", "make a new environment repository")
  .option("--from <stack>", "the shipped stack to start from, or `environments` for a base with two", "capd")
  .option("--source <spec>", "where npm gets Coppice: a git URL or a tarball; by default a tarball of this copy")
  .action(lazy(async () => (await import("./init.js")).init));

program.command("step <name>", { hidden: true }).action(lazy(async () => (await import("./steps/index.js")).runStep));

// A reader such as `head` may leave before the output ends.
process.stdout.on("error", () => process.exit());
runMain(() => program.parseAsync());
