import type { local } from "@pulumi/command";
import { Provider } from "@pulumi/kubernetes/provider";
import * as pulumi from "@pulumi/pulumi";
import { type Access, type Credentials, credentialsIn, kubeconfigOf } from "../../lib/credentials";
import { required } from "../../lib/errors";
import type { Timeout } from "../../lib/progress";

/** Takes a timeout under either of its names. */
export interface Timed<T = Timeout> {
  readonly timeout?: T;
  /** The same as `timeout`, for programs that use this name. */
  readonly patience?: T;
}

export const timeoutIn = <T>({ timeout, patience }: Timed<T>): T => required(timeout ?? patience, "timeout");

/** One cluster, as the components reach it. */
export interface Connection extends Timed {
  /** Prefixes the names of the resources in it. */
  readonly name: string;
  readonly provider: Provider;
  readonly credentials: pulumi.Output<Credentials>;
  readonly access: pulumi.Output<Access>;
  readonly kubeconfig: pulumi.Output<string>;
  /** The resource whose deletion takes the whole cluster away, so that nothing in it need be deleted first. */
  readonly deletedWith: pulumi.Resource | undefined;
  readonly patience: Timeout;
  /** The Command that defines each custom type in this cluster. */
  readonly crds: Map<string, local.Command>;
}

export function providerFor(
  name: string,
  purpose: string,
  kubeconfig: pulumi.Output<string>,
  opts: pulumi.ResourceOptions,
): Provider {
  return new Provider(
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
}

export function connect(
  name: string,
  { timeout, ...rest }: Pick<Connection, "access" | "deletedWith" | "crds"> & { timeout: Timeout },
  opts: pulumi.ResourceOptions,
  purpose = "cluster",
): Connection {
  const credentials = rest.access.apply(credentialsIn);
  const kubeconfig = pulumi.secret(credentials.apply((known) => kubeconfigOf(known)));
  const provider = providerFor(name, purpose, kubeconfig, opts);
  return { ...rest, patience: timeout, name, provider, credentials, kubeconfig };
}
