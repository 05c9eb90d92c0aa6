import { inspect } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { pasteable } from "../../lib/commands";

/** Fails the update with a message alone. */
export class Refusal extends pulumi.RunError {
  constructor(message: string) {
    super(pasteable(message));
  }

  // Pulumi attaches its promises to an error and then inspects it, which can take half a minute.
  [inspect.custom](): string {
    return this.message;
  }
}
