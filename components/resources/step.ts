import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { type StepName, toStoredInput } from "../model/steps";

export interface StepArgs {
  readonly create?: StepName;
  readonly delete?: StepName;
  /** Reaches the step as JSON on stdin, and the state as a secret. */
  readonly input: object;
  /** Runs once. Without this, any change to the input runs `create` again, and makes its output unknown in a preview. */
  readonly frozen?: boolean;
}

/** The state keeps this text, and a later release runs it. It must stay short, stable and free of paths. */
const commandFor = (name: StepName | undefined): string | undefined => name && `npm run -s coppice -- step ${name}`;

/** Runs `coppice step`. It never has `triggers`, which would replace it and so run its delete. */
export function step(name: string, args: StepArgs, opts: pulumi.CustomResourceOptions): local.Command {
  return new local.Command(
    name,
    {
      create: commandFor(args.create),
      delete: commandFor(args.delete),
      stdin: pulumi.secret(pulumi.jsonStringify(toStoredInput(args.input))),
      logging: "stderr",
      addPreviousOutputInEnv: false,
    },
    { ...opts, additionalSecretOutputs: ["stdout"], ignoreChanges: args.frozen ? ["stdin"] : undefined },
  );
}
