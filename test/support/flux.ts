import { bootstrapFlux } from "../../components/bootstrap-cluster/objects";
import { fluxObjects } from "../../components/flux/objects";
import { fluxContextOf } from "../../components/platform/objects";
import { placeholders } from "../../lib/secrets";
import { find, stackOf, upstream } from "./stacks";

export const inCluster = (changes, reveal = placeholders) =>
  fluxObjects("in-cluster", fluxContextOf(stackOf("capd", changes), reveal), upstream);
export const inBootstrap = (changes) => bootstrapFlux(stackOf("capd", changes), upstream, placeholders);
export const pod = (objects, name) => find(objects, "Deployment", name).spec.template;
export const container = (objects, name) => pod(objects, name).spec.containers[0];
export const controllers = (objects) =>
  objects.filter(({ kind }) => kind === "Deployment").map(({ metadata }) => metadata.name);
