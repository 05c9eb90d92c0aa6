import { inspect } from "node:util";
import * as pulumi from "@pulumi/pulumi";

/** Fails the update with a message alone. */
export class Refusal extends pulumi.RunError {
  // Pulumi attaches its promises to an error and then inspects it, which can take half a minute.
  [inspect.custom](): string {
    return this.message;
  }
}
