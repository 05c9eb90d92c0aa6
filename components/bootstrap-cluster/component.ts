import * as pulumi from "@pulumi/pulumi";
import type { StackInput } from "../model/session";
import { step } from "../resources/step";

/** kind, or an existing cluster. Pulumi holds no object in it: after the pivot a refresh would find them gone. */
export class BootstrapCluster extends pulumi.ComponentResource {
  /** Tells this cluster from a later one of the same name. */
  readonly identity: pulumi.Output<string>;

  constructor(name: string, input: StackInput, opts?: pulumi.ComponentResourceOptions) {
    super("coppice:index:BootstrapCluster", name, {}, opts);
    // The undo is recorded first, because a create that fails leaves nothing in the state to delete.
    const cleanup = step("cleanup", { delete: "cleanup", input }, { parent: this });
    const cluster = step(
      "bootstrap",
      { create: "bootstrap", delete: "find-bootstrap", input, frozen: true },
      { parent: this, dependsOn: cleanup },
    );
    this.identity = cluster.stdout;
    this.registerOutputs();
  }
}
