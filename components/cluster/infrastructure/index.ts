import type { KubeObject } from "../../../lib/objects";
import { capd } from "./capd";
import { capm3 } from "./capm3";
import { capo } from "./capo";
import type { Infrastructure } from "./types";

const ALL = { capd, capo, capm3 };

export type InfrastructureName = keyof typeof ALL;

export const INFRASTRUCTURES: Record<InfrastructureName, Infrastructure> = ALL;

/** The infrastructure that one cluster's objects are for. */
export const infrastructureOf = (objects: readonly KubeObject[]): Infrastructure | undefined =>
  Object.values(INFRASTRUCTURES).find(({ clusterKind }) => objects.some(({ kind }) => kind === clusterKind));
