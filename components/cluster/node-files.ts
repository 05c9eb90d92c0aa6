// What the distributions share in putting a pool's setup into their own form.
import { type Data, lines } from "../../lib/data";
import type { Strings } from "../../lib/objects";
import { inBothCases, type Proxy, proxyVariables } from "../../lib/proxy";
import type { Reveal } from "../../lib/secrets";
import { containerdHosts } from "../../lib/site";
import type { Cluster, Pool } from "../model/cluster";
import type { NodeFile, NodeSetup } from "../model/node";
import type { Taint } from "../model/settings/node";

export const filesSecretOf = (pool: Pool): string => `${pool.objectName}-files`;

/** A file made from the proxy's variables, in both cases. */
export function proxyFile(proxy: Proxy, path: string, format: (variables: Strings) => string): NodeFile {
  const text = (reveal: Reveal): string => format(inBothCases(proxyVariables(proxy, reveal)));
  const ref = [proxy.http, proxy.https].find((address) => typeof address === "object");
  return { path, content: ref ? { ref, text } : text(() => "") };
}

/** The format of systemd's EnvironmentFile and of /etc/environment. */
export const environmentFile = (variables: Strings): string =>
  lines(...Object.entries(variables).map(([name, value]) => `${name}=${value}`));

export const registryFiles = ({ site }: Cluster, folder: string): NodeFile[] =>
  containerdHosts(site).map(({ name, credentials: ref, content }) => ({
    path: `${folder}/${name}`,
    content: ref ? { ref, text: (reveal) => reveal(ref, content) } : content(),
  }));

export const taintText = ({ key, value, effect }: Taint): string => `${key}${value ? `=${value}` : ""}:${effect}`;

/** cloud-init's `users` list. */
export const cloudInitUsers = ({ users }: NodeSetup): Data[] | undefined =>
  users && [{ name: users.name, sudo: users.sudo, shell: users.shell, ssh_authorized_keys: users.keys }];
