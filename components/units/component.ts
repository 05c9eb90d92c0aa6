import * as pulumi from "@pulumi/pulumi";
import type { UnitObjects } from "../model/rendered";
import type { Connection } from "../resources/connection";
import { applyObjects } from "../resources/objects";
import { awaitObjects } from "../resources/ready";

export interface UnitsArgs {
  /** The management cluster, whose Flux installs every cluster's units. */
  readonly connection: Connection;
  readonly units: readonly UnitObjects[];
  readonly after: pulumi.Resource[];
}

/** One cluster's add-ons, each applied once those that it depends on are Ready. */
export class Units extends pulumi.ComponentResource {
  readonly ready: pulumi.Resource[];

  constructor(name: string, { connection, units, after }: UnitsArgs, opts?: pulumi.ComponentResourceOptions) {
    super("coppice:index:Units", name, {}, opts);
    const ready = new Map<string, pulumi.Resource>();
    for (const unit of units) {
      const needs = unit.dependsOn.flatMap((other) => ready.get(other) ?? []);
      const dependsOn = applyObjects(connection, unit.objects, { parent: this, dependsOn: [...after, ...needs] });
      ready.set(
        unit.name,
        awaitObjects(connection, `the unit ${unit.name} of ${name}`, unit.objects, { parent: this, dependsOn }),
      );
    }
    this.ready = [...ready.values()];
    this.registerOutputs();
  }
}
