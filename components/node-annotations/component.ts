import * as pulumi from "@pulumi/pulumi";
import type { KubeObject } from "../../lib/objects";
import type { Connection } from "../resources/connection";
import { applyObjects } from "../resources/objects";
import { awaitObjects } from "../resources/ready";

export interface NodeAnnotationsArgs {
  readonly connection: Connection;
  /** Kyverno and its policy. */
  readonly objects: readonly KubeObject[];
  readonly after: pulumi.Resource[];
}

/** Turns labels into node annotations, through Kyverno. */
export class NodeAnnotations extends pulumi.ComponentResource {
  readonly ready: pulumi.Resource;

  constructor(
    name: string,
    { connection, objects, after }: NodeAnnotationsArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("coppice:index:NodeAnnotations", name, {}, opts);
    const dependsOn = applyObjects(connection, objects, { parent: this, release: "kyverno", dependsOn: after });
    this.ready = awaitObjects(
      connection,
      "the annotation policy",
      objects.filter(({ kind }) => kind === "MutatingPolicy"),
      { parent: this, dependsOn },
    );
    this.registerOutputs();
  }
}
