import { type Problem, warningIf } from "../../lib/schema";
import type { FluxSettings } from "../model/settings/flux";

/** The flag on a line of YAML, ahead of any comment. */
const FLAG = /^[^#\n]*--default-service-account\b/m;

/**
 * For a stack with units that Flux installs. Flux's own manual turns lockdown on by patches. Whoever wrote those may have
 * given that account just the rights that the units should have, so only `flux.lockdown` gives them more.
 */
export function checkLockdown({ lockdown, patches, directory }: FluxSettings): Problem[] {
  const texts = [...patches.map(({ patch = "" }) => patch), ...Object.values(directory?.files ?? {})];
  return warningIf(
    !lockdown && texts.some((text) => FLAG.test(text)),
    "lockdown",
    "is off, but a patch sets --default-service-account, so a unit with no serviceAccount has only that account's rights. To give such units an administrator's, set flux.lockdown: true",
  );
}
