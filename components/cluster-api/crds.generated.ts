// Written by `npm run types` from the pinned CRDs of the kinds in crds.json. Do not edit.
import type {} from "../../lib/kinds";

declare module "../../lib/kinds" {
  interface Kinds {
    Provider: Provider;
  }
}

export interface Provider {
  apiVersion: "clusterctl.cluster.x-k8s.io/v1alpha3";
  providerName?: string;
  type?: string;
  version?: string;
  watchedNamespace?: string;
}
