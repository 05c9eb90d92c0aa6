/** A field whose live value is not the applied one. Values are given only where they cannot be secret. */
export interface DriftedField {
  readonly path: string;
  readonly applied?: string;
  readonly found?: string;
  /** The field managers that set the live value. A removal leaves none. */
  readonly by: string[];
}

/** An object that Coppice, or Helm for one of its units, applied, and that is no longer as it was. */
export interface Drift {
  /** The cluster that it lives in. */
  readonly cluster: string;
  readonly id: string;
  /** The Helm unit that it belongs to. */
  readonly unit?: string;
  readonly state: "missing" | "deleting" | "changed";
  readonly fields: DriftedField[];
  /** What putting it back does. */
  readonly machines: { readonly replaced: number; readonly deleted: number; readonly created: number };
  /** What `coppice start` does: put it back, leave it to `pulumi up`, leave it and go on, or stop. */
  readonly repair: "start" | "up" | "skipped" | "refused";
  /** Why it is not put back, and the way forward. */
  readonly advice?: string;
}

export interface DriftReport {
  readonly drift: Drift[];
  /** The clusters whose drift is not known. */
  readonly unreachable: { readonly cluster: string; readonly reason: string }[];
}

export const losesMachines = ({ machines, repair }: Drift): boolean =>
  repair === "start" && machines.replaced + machines.deleted > 0;
