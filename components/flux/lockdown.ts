import type { FluxSettings } from "../model/settings/flux";

/** The flag on a line of YAML, ahead of any comment. */
const FLAG = /^[^#\n]*--default-service-account\b/m;

/**
 * Whether Flux gives no rights to an object that names no service account. Flux's own manual turns that on by patches.
 * Their text is searched, because `plan` must come to the same answer without Flux's release.
 */
export const isLockedDown = ({ lockdown, patches, directory }: FluxSettings): boolean =>
  lockdown ||
  [...patches.map(({ patch = "" }) => patch), ...Object.values(directory?.files ?? {})].some((text) => FLAG.test(text));
