/** Something other than a machine that a change removes from a running cluster. */
export interface Uninstall {
  readonly cluster: string;
  readonly kind: "unit" | "cni" | "sync" | "controller" | "resource";
  readonly name: string;
  readonly reasons: string[];
  /** What may go with it. */
  readonly data: string;
}

export interface Losses {
  readonly uninstalls?: Uninstall[];
  readonly warnings?: string[];
}

export const allLosses = (parts: readonly Losses[]): Required<Losses> => ({
  uninstalls: parts.flatMap(({ uninstalls = [] }) => uninstalls),
  warnings: parts.flatMap(({ warnings = [] }) => warnings),
});
