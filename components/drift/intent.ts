// Compares what was applied with what today's stack would apply.
import { componentOf, forApply, idOf, type KubeObject } from "../../lib/objects";
import type { Applied } from "./applied";
import type { Finding } from "./detect";
import { differencesOf, isUnder } from "./differences";

/** The cluster whose machines an object in the management cluster stands for. */
export const subjectOf = ({ object }: Pick<Finding, "object">): string | undefined =>
  componentOf(object) === "cluster" ? (object.metadata.namespace ?? object.metadata.name) : undefined;

/** Whether two objects ask for the same, apart from what a controller takes over. */
export const isSameIntent = (one: KubeObject, other: KubeObject, controllerFields: readonly string[] = []): boolean =>
  one.apiVersion === other.apiVersion &&
  [...differencesOf(one, other), ...differencesOf(other, one)].every((difference) =>
    controllerFields.some((path) => isUnder(difference, path.split("."))),
  );

/** Whether an update would create or change any of these objects. */
export const changesAny = (objects: readonly KubeObject[], applied: readonly Applied[]): boolean =>
  objects.some(
    (item) =>
      !applied.some(
        ({ object, controllerFields }) =>
          idOf(object) === idOf(item) && isSameIntent(object, forApply(item), controllerFields),
      ),
  );

/** Whether an update would create, change or delete any of one cluster's Cluster API objects. */
export function changesMachines(objects: readonly KubeObject[], applied: readonly Applied[]): boolean {
  const [subject] = objects.map((object) => subjectOf({ object }));
  const before = applied.filter((item) => subjectOf(item) === subject);
  return before.length !== objects.length || changesAny(objects, before);
}
