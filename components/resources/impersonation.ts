import { Provider } from "@pulumi/kubernetes/provider";
import type * as pulumi from "@pulumi/pulumi";
import type { Data } from "../../lib/data";
import { parseYaml, toYaml } from "../../lib/yaml";
import type { Connection } from "./connection";

function withUser(kubeconfig: string, as: string): string {
  const config = parseYaml(kubeconfig, "the kubeconfig") as { users: { user: Data }[] };
  return toYaml({ ...config, users: config.users.map((entry) => ({ ...entry, user: { ...entry.user, as } })) });
}

/** The same cluster, with the rights of another user. An object may move between the two without being replaced. */
export function actingAs(connection: Connection, user: string, opts: pulumi.ResourceOptions): Connection {
  const kubeconfig = connection.kubeconfig.apply((text) => withUser(text, user));
  const provider = new Provider(
    `${connection.name}/as/${user}`,
    {
      kubeconfig,
      clusterIdentifier: connection.name,
      enableServerSideApply: true,
      enableConfigMapMutable: true,
      enableSecretMutable: true,
      deleteUnreachable: false,
      skipUpdateUnreachable: false,
    },
    opts,
  );
  return { ...connection, provider, kubeconfig };
}
