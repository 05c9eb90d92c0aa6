// How `coppice adopt` tells the program and its steps that the cluster exists. Only that one update is told.
import fs from "node:fs";
import type { Data } from "../../lib/data";
import { privateFile } from "../../lib/files";
import type { Provisioned } from "../management-cluster/provision";
import type { Baseline } from "./review";

export interface Adoption {
  readonly provisioned: Provisioned;
  /** By an object's ID, the live values of the fields that a controller or Git owns, which a create would set back. */
  readonly kept: Readonly<Record<string, Data>>;
  /** Stands in for what was deployed. */
  readonly baseline: Baseline;
  /** Git manages Flux, and may have another version of it. */
  readonly leavesFlux: boolean;
}

export const adoptionEnv = (adoption: Adoption): NodeJS.ProcessEnv => ({
  COPPICE_ADOPTION: privateFile("adoption.json", JSON.stringify(adoption)),
});

export function adoptionOf(management: string): Adoption | undefined {
  const file = process.env.COPPICE_ADOPTION;
  const adoption = file ? (JSON.parse(fs.readFileSync(file, "utf8")) as Adoption) : undefined;
  return adoption?.provisioned.credentials.cluster === management ? adoption : undefined;
}
