import { z } from "zod";
import { sortKeys } from "../../../lib/data";
import { metadataKey, scalar } from "../../../lib/schema";
import { withTraits } from "../../../lib/schema-walk";

/** A list or a map is written as JSON. Its keys are sorted, because Pulumi does not keep their order. */
export const annotationSettings = z.record(
  metadataKey,
  withTraits(
    z.union(
      [
        scalar(),
        z
          .union([z.array(z.unknown()), z.record(z.string(), z.unknown())])
          .transform((value) => JSON.stringify(sortKeys(value))),
      ],
      "must be text, a list or a map; put a decimal number in quotes",
    ),
    { hidesFromMarkers: "a pool's annotation replaces its cluster's whole" },
  ),
);
