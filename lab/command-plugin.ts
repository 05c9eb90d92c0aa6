// A stand-in for Pulumi's `command` plugin, which the lab cannot download or build. It serves local.Command only, and
// follows the real one in what Coppice relies on: any changed input runs `create` again, and `delete` runs from state.
// On a cancel it kills only the shell that it started, and then waits for whatever still holds that shell's output.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { createInterface } from "node:readline";
import { isDeepStrictEqual } from "node:util";
// The real plugin starts at once, so this one loads no more of the SDK than it needs.
import type { Resource } from "@pulumi/pulumi";
import { info } from "@pulumi/pulumi/log";
import { main } from "@pulumi/pulumi/provider";
import { specialSecretSig, specialSigKey } from "@pulumi/pulumi/runtime/rpc";
import { resetOptions } from "@pulumi/pulumi/runtime/settings";
import { type Data, dig } from "../lib/data";

interface Inputs {
  readonly create?: string;
  readonly delete?: string;
  readonly update?: string;
  readonly stdin?: string;
  readonly environment?: Record<string, string>;
  readonly interpreter?: [string, ...string[]];
  readonly dir?: string;
}

const cancellation = new AbortController();
setMaxListeners(0, cancellation.signal);

/** `info` needs no more of a resource than this. */
const resourceAt = (urn: string): Resource => ({ urn: { promise: () => Promise.resolve(urn) } }) as unknown as Resource;

const reveal = (properties: Data): Data =>
  JSON.parse(
    JSON.stringify(properties, (_, item: unknown) =>
      dig(item, specialSigKey) === specialSecretSig ? dig(item, "value") : item,
    ),
  ) as Data;

function execute(verb: "create" | "update" | "delete", urn: string, properties: Data): Promise<Data> {
  const inputs = reveal(properties) as Inputs;
  const { stdin = "", environment, dir, interpreter: [shell, ...flags] = ["/bin/sh", "-c"] } = inputs;
  const script = verb === "update" ? (inputs.update ?? inputs.create) : inputs[verb];
  if (script === undefined) return Promise.resolve({ ...properties, stdout: "", stderr: "" });
  const child = spawn(shell, [...flags, script], {
    cwd: dir,
    env: { ...process.env, ...environment },
    signal: cancellation.signal,
    killSignal: "SIGKILL",
  });
  child.on("error", (error) => error.name === "AbortError" || (output.stderr += error.message));
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));
  createInterface(child.stderr).on("line", (line) => {
    output.stderr += `${line}\n`;
    void info(line, resourceAt(urn), undefined, true);
  });
  child.stdin.on("error", () => undefined).end(stdin);
  return new Promise((resolve, reject) =>
    child.on("close", (code, signal) => {
      if (code === 0) resolve({ ...properties, stdout: output.stdout.trimEnd(), stderr: output.stderr.trimEnd() });
      else
        reject(
          new Error(
            `${signal ? "signal: killed" : `exit status ${String(code)}`}: running ${JSON.stringify(script)}:\n${output.stdout}${output.stderr}`,
          ),
        );
    }),
  );
}

// Lets the commands' progress reach the engine's display.
resetOptions("", "", 1, process.argv.at(-1) ?? "", "", false, "");

void main(
  {
    version: "1.2.1",
    diff: (_id, _urn, { stdout, stderr, ...olds }: Data, news: Data) =>
      Promise.resolve({ changes: !isDeepStrictEqual(reveal(olds), reveal(news)) }),
    cancel() {
      cancellation.abort();
      return Promise.resolve();
    },
    create: async (urn, inputs: Data) => ({
      id: randomBytes(8).toString("hex"),
      outs: await execute("create", urn, inputs),
    }),
    update: async (_id, urn, _olds, inputs: Data) => ({ outs: await execute("update", urn, inputs) }),
    delete: async (_id, urn, state: Data) => {
      await execute("delete", urn, state);
    },
    read: (id, _urn, props: Data) => Promise.resolve({ id, props }),
  },
  process.argv.slice(2),
);
