import fs from "node:fs";
import path from "node:path";
import { type BundleInput, bundleFiles } from "../components/status/bundle";
import { Redactor } from "../components/status/redact";
import { CoppiceError, messageOf } from "../lib/errors";
import { scratchFolder, writeAtomically, writeTree } from "../lib/files";
import { object } from "../lib/objects";
import { run } from "../lib/process";
import { log } from "../lib/progress";
import type { KnownSecrets } from "./status";
import type { State } from "./target";

const FOLDER = "coppice-bundle";

/** The state also has the values that a secret had before an edit, and those that this machine cannot read. */
function redactorFor({ credentials, applied }: State, { values }: KnownSecrets): Redactor {
  const redactor = new Redactor();
  for (const value of Object.values(values)) redactor.add(value);
  redactor.addSecrets(applied.map((item) => item.object));
  for (const { clientKey, recovery } of Object.values(credentials))
    redactor.addSecrets([
      object("v1", "Secret", { name: "client" }, { stringData: { clientKey } }),
      ...Object.entries(recovery).map(([name, data]) => object("v1", "Secret", { name }, { data })),
    ]);
  return redactor;
}

function requireWritable(file: string): void {
  if (!file) throw new Error("it needs the name of a file, such as bundle.tar.gz");
  // The archive arrives by a rename, which would replace a device or a link.
  if (fs.lstatSync(file, { throwIfNoEntry: false })?.isFile() === false) throw new Error(`${file} is not a plain file`);
  fs.accessSync(`${path.dirname(file)}/`, fs.constants.W_OK);
}

type Write = (input: Omit<BundleInput, "redactor" | "omissions">, state: State, secrets: KnownSecrets) => Promise<void>;

/** Refuses a bad path at once, and returns the function that writes the archive. */
export function bundleAt(file: string): Write {
  try {
    requireWritable(file);
  } catch (error) {
    throw new CoppiceError(`--bundle: ${messageOf(error)}`);
  }
  return async (input, state, secrets) => {
    const omissions = secrets.errors.map(
      (error) => `a search for this secret, other than as the last update and the clusters have it: ${error}`,
    );
    const scratch = scratchFolder();
    const files = await bundleFiles({ ...input, redactor: redactorFor(state, secrets), omissions });
    writeTree(path.join(scratch, FOLDER), files, 0o600);
    await run("tar", ["-czf", "archive", FOLDER], { cwd: scratch });
    writeAtomically(file, fs.readFileSync(path.join(scratch, "archive")), 0o600);
    for (const error of secrets.errors) log(`warning: the bundle was not searched for today's value of ${error}`);
    log(`Wrote ${file}. Its left-out.txt says what it lacks.`);
  };
}
