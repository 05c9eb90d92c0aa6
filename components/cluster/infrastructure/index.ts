import { capd } from "./capd";
import { capm3 } from "./capm3";
import { capo } from "./capo";
import type { Infrastructure } from "./types";

const ALL = { capd, capo, capm3 };

export type InfrastructureName = keyof typeof ALL;

export const INFRASTRUCTURES: Record<InfrastructureName, Infrastructure> = ALL;
