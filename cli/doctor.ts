import { nameTaken, tenancyOf, tenantOf } from "../components/cluster/tenancy";
import { clustersAmong } from "../components/cluster/view";
import { clustersOf, type Stack } from "../components/model/stack";
import { renderStack } from "../components/platform/objects";
import { type Checks, machineChecks, runChecks, siteChecks } from "../components/platform/preflight";
import { upstreamOf } from "../components/platform/session";
import { pasteable } from "../lib/commands";
import { count } from "../lib/data";
import { placeholders, type Reveal, revealFrom } from "../lib/secrets";
import { tool } from "../lib/tools";
import { checkPassphrase } from "./passphrase";
import { openTarget, outsideFor, readState, secretsFor, type State } from "./target";

/** Whether the clusters that the stack has not begun to build would find their names free. */
function nameChecks(stack: Stack, reveal: Reveal, steps: State["steps"]): Checks {
  const unbuilt = clustersOf(stack).filter(
    ({ name, isManagement }) =>
      !steps.some((step) =>
        isManagement ? step === "bootstrap" : step === `${name}/claim` || step === `${name}/access`,
      ),
  );
  return Object.fromEntries(
    unbuilt
      .flatMap((cluster) => tenantOf(cluster, reveal) ?? [])
      .map((tenant) => [
        `the name ${tenant.cluster}`,
        async () => {
          const traces = await tenancyOf(tenant).traces(tenant.site, true);
          if (traces.length > 0) throw nameTaken(tenant.cluster, traces);
          return "is free";
        },
      ]),
  );
}

export async function doctor(argument = "capd"): Promise<void> {
  const target = openTarget(argument);
  const { stack, root } = target;
  const secrets = secretsFor(target, stack.settings);
  // `doctor` also runs before there is any backend.
  const [values, state] = await Promise.all([secrets.catch(() => undefined), readState(target).catch(() => undefined)]);
  const reveal = values && revealFrom(values);
  const findings = await runChecks({
    pulumi: () => tool("pulumi"),
    ...machineChecks(stack, root, false),
    passphrase: () => checkPassphrase(target),
    secrets: async () => `${count(Object.keys(await secrets).length, "secret")} read`,
    "upstream files and patches": async () => {
      await renderStack(stack, upstreamOf(stack, await outsideFor(target)), placeholders);
      return "rendered";
    },
    ...(reveal && {
      ...siteChecks(stack, { command: "doctor", reveal, deployed: clustersAmong(state?.deployed?.objects ?? []) }),
      ...nameChecks(stack, reveal, state?.steps ?? []),
    }),
  });
  for (const { name, ok, detail } of findings)
    console.log(`${ok ? "ok  " : "FAIL"}  ${name}: ${pasteable(detail).replaceAll("\n", "\n        ")}`);
  if (findings.some(({ ok }) => !ok)) process.exitCode = 1;
}
