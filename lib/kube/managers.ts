/**
 * The field managers of Coppice's patches. Before Pulumi or Flux updates an object, it takes over the fields of every
 * manager whose name starts with `kubectl`, and so removes those that it does not apply itself. Flux also
 * takes over those that start with `coppice`.
 */
export const PATCH_MANAGERS = {
  /** For a mark or a pause, which only Coppice may lift. */
  lasting: "patch.coppice.dev",
  /** For what an update must be free to remove. Earlier releases used it for every patch. */
  untilUpdate: "kubectl-patch",
} as const;
