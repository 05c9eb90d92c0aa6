import type { local } from "@pulumi/command";
import { Provider } from "@pulumi/kubernetes/provider";
import * as pulumi from "@pulumi/pulumi";
import { type Access, type Credentials, credentialsIn, kubeconfigOf } from "../../lib/credentials";
import type { Patience } from "../../lib/progress";

/** One cluster, as the components reach it. */
export interface Connection {
  /** Prefixes the names of the resources in it. */
  readonly name: string;
  readonly provider: Provider;
  readonly credentials: pulumi.Output<Credentials>;
  readonly access: pulumi.Output<Access>;
  readonly kubeconfig: pulumi.Output<string>;
  /** The resource whose deletion takes the whole cluster away, so that nothing in it need be deleted first. */
  readonly deletedWith: pulumi.Resource | undefined;
  readonly patience: Patience;
  /** The Command that defines each custom type in this cluster. */
  readonly crds: Map<string, local.Command>;
}

export function connect(
  name: string,
  args: Pick<Connection, "access" | "deletedWith" | "patience" | "crds">,
  opts: pulumi.ResourceOptions,
  purpose = "cluster",
): Connection {
  const credentials = args.access.apply(credentialsIn);
  const kubeconfig = pulumi.secret(credentials.apply((known) => kubeconfigOf(known)));
  const provider = new Provider(
    `${name}/${purpose}`,
    {
      kubeconfig,
      // Without this, a kubeconfig that is unknown in a preview replaces the provider and everything in it.
      clusterIdentifier: name,
      enableServerSideApply: true,
      enableConfigMapMutable: true,
      enableSecretMutable: true,
      // Either would take an outage for a deletion, and either can be switched on from the environment.
      deleteUnreachable: false,
      skipUpdateUnreachable: false,
    },
    opts,
  );
  return { ...args, name, provider, credentials, kubeconfig };
}
