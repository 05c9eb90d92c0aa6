import { CLUSTER_API, released, type Releases } from "../../../../lib/releases";

export const releases: Releases = {
  "infrastructure-docker": {
    ...released(...CLUSTER_API, "infrastructure-components-development.yaml", ["docker", "InfrastructureProvider"]),
    namespace: "capd-system",
  },
};
