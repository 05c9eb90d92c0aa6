import { dig } from "../../lib/data";
import { type Problem, problemIf } from "../../lib/schema";
import type { Store } from "../model/backup";
import type { Cluster } from "../model/cluster";

export const BACKUP_DEFAULTS = { schedule: "0 */6 * * *", retention: 28 };

const REFERENCE = /\$\{([^}]*)\}/g;

function lookUp(cluster: Cluster, reference: string): string | undefined {
  const { settings, name, endpoint } = cluster;
  const value = dig({ cluster: { ...settings, name, endpoint } }, ...reference.trim().split("."));
  return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
}

/** Replaces each `${cluster.x}` with that setting. One that names nothing stays as it is. */
export const interpolate = (cluster: Cluster, template: string): string =>
  template.replace(REFERENCE, (whole, reference: string) => lookUp(cluster, reference) ?? whole);

export const unknownReferences = (cluster: Cluster, template: string): string[] =>
  interpolate(cluster, template).match(/\$\{[^}]*\}?/g) ?? [];

/** Takes an endpoint with or without a scheme, a port or a trailing slash. Undefined if it is anything more. */
export function parseEndpoint(endpoint: string): Pick<Store, "host" | "isHttps"> | undefined {
  const address = endpoint.includes("://") ? endpoint : `https://${endpoint}`;
  if (!/^https?:\/\/(\[[\da-f:]+\]|[a-z\d][-a-z\d.]*)(:\d+)?\/*$/i.test(address) || !URL.canParse(address))
    return undefined;
  const { host, protocol } = new URL(address);
  return { host, isHttps: protocol === "https:" };
}

export const trimFolder = (folder: string): string => folder.replace(/^\/+|\/+$/g, "");

/** The cluster's store, or undefined if it sends no snapshots to S3. */
export function storeOf(cluster: Cluster): Store | undefined {
  const { backup } = cluster.settings;
  const own = cluster.distribution.backups?.by === "distribution" ? cluster.distribution.backups : undefined;
  const direct = own?.storeIn(cluster);
  const defaults = backup || !own ? BACKUP_DEFAULTS : own.defaults;
  const endpoint = parseEndpoint(interpolate(cluster, backup?.s3.endpoint ?? direct?.endpoint ?? ""));
  const bucket = backup?.s3.bucket ?? direct?.bucket;
  if (!endpoint || bucket === undefined) return undefined;
  return {
    ...endpoint,
    schedule: backup?.schedule ?? direct?.schedule ?? defaults.schedule,
    retention: backup?.retention ?? direct?.retention ?? defaults.retention,
    bucket,
    folder: trimFolder(interpolate(cluster, backup?.s3.folder ?? direct?.folder ?? (backup ? cluster.name : ""))),
    region: backup?.s3.region ?? direct?.region,
    verifyTls: backup?.s3.verifyTls ?? direct?.verifyTls ?? true,
    ca: backup?.s3.ca ?? cluster.site.extraCaCerts,
    addressing: backup?.s3.addressing,
    keys: backup && { access: backup.s3.accessKey, secret: backup.s3.secretKey },
    encryptionKey: backup?.encryptionKey,
  };
}

export const locationOf = ({ bucket, folder }: Store): string => [bucket, folder].filter(Boolean).join("/");

export function checkLocation(
  cluster: Cluster,
  { endpoint, folder }: { endpoint?: string; folder?: string },
): Problem[] {
  const check = (
    key: string,
    template: string | undefined,
    isValid: (value: string) => unknown,
    what: string,
  ): Problem[] => {
    if (template === undefined) return [];
    const [unknown] = unknownReferences(cluster, template);
    const value = interpolate(cluster, template);
    return unknown === undefined
      ? problemIf(!isValid(value), key, `must be ${what}, found ${JSON.stringify(value)}`)
      : problemIf(true, key, `${unknown} names no setting; try \${cluster.name} or \${cluster.endpoint.address}`);
  };
  return [
    ...check("endpoint", endpoint, parseEndpoint, "a host, host:port or an http(s) URL with no path"),
    ...check(
      "folder",
      folder,
      (value) => /^(\w[-\w.]*(\/\w[-\w.]*)*)?$/.test(trimFolder(value)),
      "a path of letters, digits, '_', '-' and '.'",
    ),
  ];
}
