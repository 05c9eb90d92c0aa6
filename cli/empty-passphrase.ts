// GitHub passes a secret that is not set as an empty string, and Pulumi takes that for a passphrase.
import { dig } from "../lib/data";
import { CoppiceError, messageOf } from "../lib/errors";
import { readText } from "../lib/files";
import { log, warnOnlyOnce } from "../lib/progress";
import { parseYaml } from "../lib/yaml";
import { ensureBackend, pulumi } from "./pulumi";
import { openTarget, type Target } from "./target";

/** Pulumi Cloud encrypts with a key of its own, unless the stack's file asks for a passphrase. */
async function wouldUsePassphrase({ root, file }: Target): Promise<boolean> {
  const document = parseYaml(readText(file), file);
  const provider = dig(document, "secretsprovider") ?? "default";
  if (provider !== "default") return provider === "passphrase";
  if (dig(document, "encryptionsalt") !== undefined) return true;
  return !/^https?:/.test(String(dig(JSON.parse(await pulumi(root, "whoami", "--json")), "url")));
}

/** Refuses an empty passphrase for a stack that has no resource yet, and warns any other. */
export async function checkPassphrase(argument: string): Promise<void> {
  // Even empty, it outranks PULUMI_CONFIG_PASSPHRASE_FILE.
  if (process.env.PULUMI_CONFIG_PASSPHRASE !== "") return;
  warnOnlyOnce();
  const target = openTarget(argument);
  const { root, name, file } = target;
  ensureBackend(root, file);
  const json = await pulumi(root, "stack", "export", "--stack", name).catch((error: unknown) => {
    if (messageOf(error).includes("no stack named")) return "{}";
    throw error;
  });
  const deployment = dig(JSON.parse(json), "deployment");
  const provider = dig(deployment, "secrets_providers", "type");
  if (provider === undefined ? !(await wouldUsePassphrase(target)) : provider !== "passphrase") return;
  const problem = "PULUMI_CONFIG_PASSPHRASE is empty, as it is on GitHub when the secret is not set.";
  const change = `run \`npx coppice pulumi stack change-secrets-provider passphrase --stack ${name}\` while the variable is still empty, commit the stack's file, and set the variable to the new passphrase`;
  if (dig(deployment, "resources", 0) === undefined)
    throw new CoppiceError(
      `${problem} Whoever reads the state would have the clusters' keys, so nothing was changed. Set it.` +
        (provider === undefined ? "" : ` If the stack was made with the empty one, ${change}.`),
    );
  log(`warning: ${problem} If the stack was made with it, whoever reads the state has the clusters' keys: ${change}.`);
}
