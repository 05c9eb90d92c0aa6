import { clusterSettingsFor } from "../model/settings/cluster";
import { DISTRIBUTIONS } from "./distribution";
import { INFRASTRUCTURES } from "./infrastructure";

export const clusterSettings = clusterSettingsFor(INFRASTRUCTURES, DISTRIBUTIONS);

/** Where else a cluster or a pool may give one of its node settings, whatever its distribution. */
export const OTHER_SPELLINGS = Object.entries(DISTRIBUTIONS).flatMap(([name, { spellings = {} }]) =>
  Object.entries(spellings).map(([key, alias]) => ({ key, at: [name, alias] })),
);
