import type { local } from "@pulumi/command";
import type * as pulumi from "@pulumi/pulumi";
import { fingerprint } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";
import { type Connection, timeoutIn } from "./connection";
import { step } from "./step";

/**
 * Waits until objects are ready, again whenever one of them changes. A failure gives their controller's own message.
 * `canTell` leaves out those whose readiness is not known.
 */
export function awaitObjects(
  connection: Connection,
  goal: string,
  objects: readonly KubeObject[],
  opts: pulumi.CustomResourceOptions,
  canTell: (item: KubeObject) => boolean = () => true,
): local.Command {
  const references = objects.filter(canTell).map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
    apiVersion,
    kind,
    metadata: { name, namespace },
  }));
  const input = {
    credentials: connection.credentials,
    goal,
    objects: references,
    content: fingerprint(objects),
    timeout: timeoutIn(connection),
  };
  return step(`${connection.name}/ready/${goal}`, { create: "ready", input }, opts);
}

/**
 * Waits until the webhooks for `probes` answer, again whenever a Deployment among `servers` changes. A Deployment is
 * Available before its Service reaches it, and Pulumi does not retry a failed webhook call.
 */
export function awaitWebhooks(
  connection: Connection,
  name: string,
  { probes, servers }: Record<"probes" | "servers", readonly KubeObject[]>,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource {
  const content = fingerprint(servers.filter(({ kind }) => kind === "Deployment"));
  const input = { credentials: connection.credentials, probes, content, timeout: timeoutIn(connection) };
  return step(`${connection.name}/webhooks/${name}`, { create: "webhooks", input }, opts);
}
