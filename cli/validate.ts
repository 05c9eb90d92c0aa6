import { tokensOf } from "../components/platform/urls";
import { quoted } from "../lib/commands";
import { log } from "../lib/progress";
import { openTarget } from "./target";

export function validate(argument: string): void {
  const { name, stack } = openTarget(argument);
  const tokens = tokensOf(stack);
  for (const [secret, source] of Object.entries(stack.settings.secrets))
    if (typeof source === "string" && !(secret in tokens))
      log(
        `warning: secrets.${secret}: is not encrypted; set it with pulumi config set --secret --path ${quoted(`coppice:secrets.${secret}`)}`,
      );
  console.log(`The stack ${name} is valid.`);
}
