import { CoppiceError } from "../../lib/errors";

/** Said alike by a plan that removes a cluster and by `destroy`. */
export const protectedRefusal = (names: readonly string[]): string =>
  `Nothing was deleted, because protect is on for ${names.join(", ")}. Set it to false, and run pulumi up first.`;

export function refuseProtected(names: readonly string[]): void {
  if (names.length > 0) throw new CoppiceError(protectedRefusal(names));
}
