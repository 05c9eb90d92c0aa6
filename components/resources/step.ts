import fs from "node:fs";
import path from "node:path";
import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { when } from "../../lib/data";
import { PACKAGE_ROOT } from "../../lib/files";
import { type StepName, toStoredInput } from "../model/steps";

export interface StepArgs {
  readonly create?: StepName;
  readonly delete?: StepName;
  /** Reaches the step as JSON on stdin, and the state as a secret. */
  readonly input: object;
  /** Runs once. Without this, any change to the input runs `create` again, and makes its output unknown in a preview. */
  readonly frozen?: boolean;
}

/** The state keeps a delete's text, and a later release runs it. It must stay short, stable and free of paths. */
const THROUGH_NPM = "npm run -s coppice -- step";

/** From the folder that the program and its Commands run in: a checkout's `bin/`, or an environment repository. */
const STEP_SCRIPTS = ["step.js", "node_modules/coppice/bin/step.js"];

/** Only the release that registers a create runs it, so it can spare npm, which takes longer to start than a step. */
function createCommand(name: StepName): string {
  const isThisCopy = (file: string): boolean =>
    fs.existsSync(file) && fs.realpathSync(file) === path.join(PACKAGE_ROOT, "bin", "step.js");
  const script = STEP_SCRIPTS.find(isThisCopy);
  return script ? `node ${script} ${name}` : `${THROUGH_NPM} ${name}`;
}

/** Runs `coppice step`. It never has `triggers`, which would replace it and so run its delete. */
export function step(name: string, args: StepArgs, opts: pulumi.CustomResourceOptions): local.Command {
  return new local.Command(
    name,
    {
      create: args.create && createCommand(args.create),
      delete: args.delete && `${THROUGH_NPM} ${args.delete}`,
      stdin: pulumi.secret(pulumi.jsonStringify(toStoredInput(args.input))),
      logging: "stderr",
      addPreviousOutputInEnv: false,
    },
    {
      ...opts,
      additionalSecretOutputs: ["stdout"],
      ignoreChanges: [...when(args.frozen, "stdin", "create"), "environment"],
    },
  );
}

/** Has some steps run again with the same input. Later runs ignore the variable that does it. Frozen steps never do. */
export function repeating(isDue: (name: string) => boolean, planned = new Date()): pulumi.ResourceTransformation {
  const environment = { COPPICE_UPDATE: planned.toISOString() };
  return ({ type, name, props, opts }) =>
    type === "command:local:Command" && props.create && opts.ignoreChanges?.join() === "environment" && isDue(name)
      ? { props: { ...props, environment }, opts: { ...opts, ignoreChanges: [] } }
      : undefined;
}
