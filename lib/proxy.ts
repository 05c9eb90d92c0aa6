import { z } from "zod";
import { sortedEntries, unique } from "./data";
import type { Strings } from "./objects";
import { flag, matching, type SecretRef, secretRef, url } from "./schema";
import { withTraits } from "./schema-walk";
import { type Reveal, trimmed } from "./secrets";

const splitEntries = (items: readonly unknown[]): unknown[] =>
  items.flatMap((item): unknown[] => (typeof item === "string" ? item.split(/[\s,]+/) : [item])).filter(Boolean);

const proxyUrl = withTraits(
  z.union([url("http", "https"), secretRef], "must be an http:// or https:// URL, or {secret: NAME}"),
  { tokenGoesTo: { reachesNodes: true, value: (_, address) => address } },
);
const entry = matching(/^[\w.:/*[\]-]+$/, "a host, a domain, an address or a network");

export const proxySettings = z.strictObject({
  httpProxy: proxyUrl.optional().describe("The proxy for http. A URL with a password must be a secret."),
  httpsProxy: proxyUrl.optional().describe("The proxy for https."),
  noProxy: z
    .preprocess((value) => splitEntries([value].flat()), z.array(entry))
    .default([])
    .describe("What else bypasses the proxy: a list, or a comma-separated string."),
  noProxyAdditional: z
    .record(entry, flag)
    .default({})
    .describe("`true` adds an entry to no_proxy, and `false` removes one, whatever its origin."),
});
export type ProxySettings = z.output<typeof proxySettings>;

/** What one cluster must reach directly. */
export interface ClusterNetwork {
  readonly pods: readonly string[];
  readonly services: readonly string[];
  readonly domain: string;
  readonly subnets?: readonly string[];
  readonly endpoints?: readonly string[];
}

/** One cluster's proxy. */
export interface Proxy {
  readonly http?: string | SecretRef;
  readonly https?: string | SecretRef;
  readonly noProxy: string;
}

const ALWAYS_DIRECT = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "localhost", "127.0.0.1", ".svc"];

/** The proxy for one cluster, or undefined when the site has none. */
export function proxyFor(settings: ProxySettings | undefined, network: ClusterNetwork): Proxy | undefined {
  if (!settings?.httpProxy && !settings?.httpsProxy) return undefined;
  // Flux's artifact URLs end in a dot, and Go matches no_proxy by suffix.
  const domains = ["cluster.local", network.domain].flatMap((domain) => [`.${domain}`, `.${domain}.`]);
  const switches = {
    ...Object.fromEntries([...ALWAYS_DIRECT, ...domains].map((name) => [name, true])),
    ...settings.noProxyAdditional,
  };
  const entries = [
    ...network.pods,
    ...network.services,
    ...(network.subnets ?? []),
    ...settings.noProxy,
    ...sortedEntries(switches).map(([name]) => name),
    ...(network.endpoints ?? []),
  ];
  const noProxy = unique(entries).filter((name) => switches[name] !== false);
  return { http: settings.httpProxy, https: settings.httpsProxy, noProxy: noProxy.join(",") };
}

export const isSecretProxy = (proxy: Proxy): boolean => [proxy.http, proxy.https].some((at) => typeof at === "object");

/** `http_proxy`, `https_proxy` and `no_proxy`, without those that are not set. */
export function proxyVariables(proxy: Proxy | undefined, reveal: Reveal): Strings {
  const variables = { http_proxy: proxy?.http, https_proxy: proxy?.https, no_proxy: proxy?.noProxy };
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, typeof value === "string" ? value : reveal(value, trimmed)]],
    ),
  );
}

/** Programs disagree about the case of these names, so hosts and child processes get both. */
export const inBothCases = (variables: Strings): Strings => ({
  ...variables,
  ...Object.fromEntries(Object.entries(variables).map(([name, value]) => [name.toUpperCase(), value])),
});
