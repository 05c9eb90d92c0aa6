import type { Data } from "../../../lib/data";
import { required } from "../../../lib/errors";
import type { KubeObject } from "../../../lib/objects";
import type { Infrastructure, KindTraits } from "../../model/infrastructure";
import { capd } from "./capd";
import { capm3 } from "./capm3";
import { capo } from "./capo";

export const INFRASTRUCTURES: Readonly<Record<string, Infrastructure>> = { capd, capo, capm3 };

export const infrastructureNamed = (name: string): Infrastructure =>
  required(INFRASTRUCTURES[name], `The infrastructure ${name}`);

/** The infrastructure that one cluster's objects are for. */
export const infrastructureOf = (objects: readonly KubeObject[]): Infrastructure | undefined =>
  Object.values(INFRASTRUCTURES).find(({ clusterKind }) => objects.some(({ kind }) => kind === clusterKind));

export const traitsOfKind = (kind: string): KindTraits =>
  Object.values(INFRASTRUCTURES).find(({ kinds }) => kinds?.[kind])?.kinds?.[kind] ?? {};

/** The kind that the reference in a field points to. */
export const referencedKind = (field: string, reference: Data): unknown =>
  Object.values(INFRASTRUCTURES).find(({ references = {} }) => Object.hasOwn(references, field))?.references?.[field] ??
  reference.kind;
