import type * as pulumi from "@pulumi/pulumi";
import type { Data } from "../../lib/data";
import { parseYaml, toYaml } from "../../lib/yaml";
import { type Connection, providerFor } from "./connection";

function withUser(kubeconfig: string, as: string): string {
  const config = parseYaml(kubeconfig, "the kubeconfig") as { users: { user: Data }[] };
  return toYaml({ ...config, users: config.users.map((entry) => ({ ...entry, user: { ...entry.user, as } })) });
}

/** The same cluster, with the rights of another user. An object may move between the two without being replaced. */
export function actingAs(connection: Connection, user: string, opts: pulumi.ResourceOptions): Connection {
  const kubeconfig = connection.kubeconfig.apply((text) => withUser(text, user));
  const provider = providerFor(connection.name, `as/${user}`, kubeconfig, opts);
  return { ...connection, provider, kubeconfig };
}
