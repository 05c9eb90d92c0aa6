/** Said alike by a plan that removes a cluster and by `destroy`. */
export const protectedRefusal = (names: readonly string[]): string =>
  `Nothing was deleted, because protect is on for ${names.join(", ")}. Set it to false, and run pulumi up first.`;
