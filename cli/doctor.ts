import { renderStack } from "../components/platform/objects";
import { machineChecks, runChecks } from "../components/platform/preflight";
import { upstreamOf } from "../components/platform/session";
import { count } from "../lib/data";
import { placeholders } from "../lib/secrets";
import { tool } from "../lib/tools";
import { openTarget, outsideFor, secretsFor } from "./target";

export async function doctor(argument = "capd"): Promise<void> {
  const target = openTarget(argument);
  const { stack, root } = target;
  const findings = await runChecks({
    pulumi: () => tool("pulumi"),
    ...machineChecks(stack, root, false),
    secrets: async () => `${count(Object.keys(await secretsFor(target, stack.settings)).length, "secret")} read`,
    "upstream files and patches": async () => {
      await renderStack(stack, upstreamOf(stack, await outsideFor(target)), placeholders);
      return "rendered";
    },
  });
  for (const { name, ok, detail } of findings) console.log(`${ok ? "ok  " : "FAIL"}  ${name}: ${detail}`);
  if (findings.some(({ ok }) => !ok)) process.exitCode = 1;
}
