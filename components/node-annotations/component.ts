import * as pulumi from "@pulumi/pulumi";
import type { KubeObject } from "../../lib/objects";
import type { Connection } from "../resources/connection";
import { applyObjects } from "../resources/objects";
import { awaitObjects, awaitWebhooks } from "../resources/ready";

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
    const policies = objects.filter(({ kind }) => kind === "MutatingPolicy");
    const servers = objects.filter((item) => !policies.includes(item));
    const parent = { parent: this };
    const kyverno = applyObjects(connection, servers, { ...parent, release: "kyverno", dependsOn: after });
    const answering = awaitWebhooks(
      connection,
      "kyverno",
      { probes: policies, servers },
      { ...parent, dependsOn: kyverno },
    );
    const dependsOn = applyObjects(connection, policies, { ...parent, dependsOn: [answering] });
    this.ready = awaitObjects(connection, "the annotation policy", policies, { ...parent, dependsOn });
    this.registerOutputs();
  }
}
