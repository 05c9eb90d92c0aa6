// A stand-in for Pulumi's `command` plugin, which the lab cannot download or build. It serves local.Command only, and
// follows the real one in what Coppice relies on: any changed input runs `create` again, and `delete` runs from state.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { createInterface } from "node:readline";
import { isDeepStrictEqual } from "node:util";
// The real plugin starts at once, so this one loads no more of the SDK than it needs.
import { info } from "@pulumi/pulumi/log";
import { main } from "@pulumi/pulumi/provider";
import { specialSecretSig, specialSigKey } from "@pulumi/pulumi/runtime/rpc";
import { resetOptions } from "@pulumi/pulumi/runtime/settings";
import { type Data, dig } from "../lib/data";

interface Inputs {
  readonly create?: string;
  readonly delete?: string;
  readonly stdin?: string;
}

const reveal = (properties: Data): Data =>
  JSON.parse(
    JSON.stringify(properties, (_, item: unknown) =>
      dig(item, specialSigKey) === specialSecretSig ? dig(item, "value") : item,
    ),
  ) as Data;

function execute(verb: "create" | "delete", properties: Data): Promise<Data> {
  const { [verb]: script, stdin = "" } = reveal(properties) as Inputs;
  if (script === undefined) return Promise.resolve({ ...properties, stdout: "", stderr: "" });
  const child = spawn("/bin/sh", ["-c", script]);
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));
  createInterface(child.stderr).on("line", (line) => {
    output.stderr += `${line}\n`;
    void info(line, undefined, undefined, true);
  });
  child.stdin.on("error", () => undefined).end(stdin);
  return new Promise((resolve, reject) =>
    child.on("close", (code) => {
      if (code === 0) resolve({ ...properties, stdout: output.stdout.trimEnd(), stderr: output.stderr.trimEnd() });
      else
        reject(
          new Error(
            `exit status ${String(code)}: running ${JSON.stringify(script)}:\n${output.stdout}${output.stderr}`,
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
    create: async (_urn, inputs: Data) => ({
      id: randomBytes(8).toString("hex"),
      outs: await execute("create", inputs),
    }),
    update: async (_id, _urn, _olds, inputs: Data) => ({ outs: await execute("create", inputs) }),
    delete: async (_id, _urn, state: Data) => {
      await execute("delete", state);
    },
    read: (id, _urn, props: Data) => Promise.resolve({ id, props }),
  },
  process.argv.slice(2),
);
