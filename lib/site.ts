import { z } from "zod";
import { base64, lines, sortedEntries } from "./data";
import { proxySettings } from "./proxy";
import { certificates, matching, type SecretRef, secretRef, text, url } from "./schema";
import { type Traits, withTraits } from "./schema-walk";
import { trimmed } from "./secrets";

const mirrorUrl = (reachesNodes: boolean): Traits => ({
  isUrl: true,
  tokenGoesTo: { key: "credentials", reachesNodes, value: (token) => `${token}:` },
});

const registryMirror = z.strictObject({
  url: withTraits(url("https", "http"), mirrorUrl(true))
    .transform((value) => value.replace(/\/+$/, ""))
    .describe("The mirror. A path is taken as the registry API's root, such as `/v2/docker-hub`."),
  credentials: secretRef.optional().describe("`user:password`."),
});
export type RegistryMirror = z.output<typeof registryMirror>;

const mirrorSettings = z.strictObject({
  files: withTraits(text, mirrorUrl(false))
    .optional()
    .describe("A URL or folder with upstream files and tools, as `coppice mirror` lays them out."),
  credentials: secretRef.optional().describe("`user:password` for `files`."),
  registries: z
    .record(matching(/^(\*|[a-z0-9.-]+(:\d+)?)$/, "a registry's host, or * for all"), registryMirror)
    .default({})
    .describe("Image mirrors by registry. `*` stands for all the others."),
});

/** How a site reaches the outside. The stack sets these once, and any cluster may override them. */
export const siteShape = {
  proxies: proxySettings.optional(),
  extraCaCerts: certificates.optional().describe("Private certificate authorities to trust, as PEM."),
  mirror: mirrorSettings.optional(),
};
export type Site = z.output<z.ZodObject<typeof siteShape>>;

/** A file whose content may depend on a secret. */
export interface MirrorFile {
  readonly name: string;
  readonly credentials?: SecretRef;
  readonly content: (credentials?: string) => string;
}

export const basicAuth = (credentials: string): string => `Basic ${base64(trimmed(credentials))}`;

/** containerd's `hosts.toml` for each mirrored registry, named relative to its `certs.d` folder. */
export const containerdHosts = (site: Site): MirrorFile[] =>
  sortedEntries(site.mirror?.registries ?? {}).map(([registry, mirror]) => ({
    name: `${registry === "*" ? "_default" : registry}/hosts.toml`,
    credentials: mirror.credentials,
    content: (credentials) => {
      const host = `host.${JSON.stringify(mirror.url)}`;
      return lines(
        `[${host}]`,
        'capabilities = ["pull", "resolve"]',
        ...(new URL(mirror.url).pathname === "/" ? [] : ["override_path = true"]),
        ...(credentials === undefined ? [] : [`[${host}.header]`, `authorization = "${basicAuth(credentials)}"`]),
      );
    },
  }));
