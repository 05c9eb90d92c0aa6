import { type Problem, warningIf } from "../../../lib/schema";
import type { Cluster } from "../../model/cluster";

/** For a distribution whose nodes install it from `source`, which no mirror stands in for. `false` accepts that. */
export const checkAirGap = ({ site, settings }: Cluster, airGapped: boolean | undefined, source: string): Problem[] =>
  warningIf(
    (site.mirror?.files !== undefined || Object.keys(site.mirror?.registries ?? {}).length > 0) &&
      airGapped === undefined,
    `${settings.distribution}.airGapped`,
    `is not set, so in spite of the mirror each node downloads from ${source}; set it to true and use a machine image that holds those files`,
  );
