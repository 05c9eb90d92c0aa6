import * as pulumi from "@pulumi/pulumi";

/** Spares the process work that Pulumi's SDK does for every resource. Only a program that is all ours may do this. */
export function tuneRuntime(): void {
  // It takes a stack trace for each of thousands of promises, and its hook looks for source maps that we do not have.
  Reflect.deleteProperty(Error, "prepareStackTrace");
  Error.stackTraceLimit = 3;
  // It sends the engine three debug lines for each resource, one call after another, whether or not they are shown.
  Reflect.set(pulumi.log, "debug", () => Promise.resolve());
}
