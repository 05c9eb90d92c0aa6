import type { EnvVar } from "./core-kinds";
import { fingerprint, pick } from "./data";
import { type KubeObject, secret } from "./objects";
import { annotate, mountSecret, type PodEdit, SECRET_CHECKSUM, setEnv } from "./pods";
import { isSecretProxy, type Proxy, proxyVariables } from "./proxy";
import type { Reveal } from "./secrets";

/** An edit to pods, and the objects that the edited pods need in their namespace. */
export interface PodAccess {
  readonly edits: PodEdit[];
  readonly objects: KubeObject[];
}

export const PROXY_VARIABLES = "proxy-env-vars";
const CA_SECRET = "extra-ca-certs";
const CA_FILE = "extra-ca-certs.pem";

/** Gives pods the proxy as literal values. A URL that is a secret comes from a Secret. */
export function proxyAccess(
  namespace: string,
  proxy: Proxy | undefined,
  reveal: Reveal,
  rename = (name: string): string => name,
): PodAccess {
  if (!proxy) return { edits: [], objects: [] };
  const variables = proxyVariables(proxy, reveal);
  const hidden = pick(variables, (name) => name !== "no_proxy" && isSecretProxy(proxy));
  const env = Object.entries(variables).map(([name, value]): EnvVar =>
    name in hidden
      ? { name: rename(name), valueFrom: { secretKeyRef: { name: PROXY_VARIABLES, key: name } } }
      : { name: rename(name), value },
  );
  if (!isSecretProxy(proxy)) return { edits: [setEnv(...env)], objects: [] };
  return {
    edits: [setEnv(...env), annotate(SECRET_CHECKSUM, fingerprint(hidden))],
    objects: [secret({ name: PROXY_VARIABLES, namespace }, hidden)],
  };
}

/** Lets Go programs trust private authorities: they read every file in /etc/ssl/certs, once, as they start. */
export function caAccess(namespace: string, pem: string | undefined): PodAccess {
  if (pem === undefined) return { edits: [], objects: [] };
  return {
    edits: [
      mountSecret(CA_SECRET, CA_FILE, `/etc/ssl/certs/${CA_FILE}`),
      annotate("coppice.dev/ca-checksum", fingerprint(pem)),
    ],
    objects: [secret({ name: CA_SECRET, namespace }, { [CA_FILE]: pem })],
  };
}
