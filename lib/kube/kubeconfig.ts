import fs from "node:fs";
import path from "node:path";
import { base64, type Data, dig, fromBase64 } from "../data";
import { CoppiceError } from "../errors";
import { readText } from "../files";
import { run } from "../process";
import { parseYaml, toYaml } from "../yaml";

interface ClusterEntry {
  readonly server?: string;
  readonly "certificate-authority"?: string;
  readonly "certificate-authority-data"?: string;
  readonly "insecure-skip-tls-verify"?: boolean;
  readonly "tls-server-name"?: string;
  readonly "proxy-url"?: string;
  readonly extensions?: readonly { name: string; extension: unknown }[];
}

interface ExecPlugin {
  readonly apiVersion: string;
  readonly command: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { name: string; value: string }[] | null;
  readonly provideClusterInfo?: boolean;
}

interface UserEntry {
  readonly "client-certificate"?: string;
  readonly "client-certificate-data"?: string;
  readonly "client-key"?: string;
  readonly "client-key-data"?: string;
  readonly token?: string;
  readonly tokenFile?: string;
  readonly username?: string;
  readonly password?: string;
  readonly as?: string;
  readonly "as-uid"?: string;
  readonly "as-groups"?: readonly string[];
  readonly "as-user-extra"?: Readonly<Record<string, string[]>>;
  readonly exec?: ExecPlugin;
  readonly "auth-provider"?: { readonly config?: { readonly "id-token"?: string } };
}

/** The current context of a kubeconfig. */
export interface Context {
  readonly file: string;
  readonly server: URL;
  readonly namespace: string;
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
}

/** What a request shows to the server. */
export interface Login {
  readonly headers: Record<string, string | string[]>;
  readonly cert?: string;
  readonly key?: string;
  /** In milliseconds since the epoch. */
  readonly expires: number;
}

export function readContext(file: string, clusterName: string): Context {
  const source = `The kubeconfig of ${clusterName}`;
  const config = parseYaml(fs.readFileSync(file, "utf8"), source);
  const entry = (kind: string, name: unknown): Data | undefined =>
    (dig(config, `${kind}s`) as Data[] | null | undefined)?.find((item) => item.name === name)?.[kind] as Data;
  const context = entry("context", dig(config, "current-context"));
  if (!context) throw new CoppiceError(`${source} has no current-context, or names one that it does not define.`);
  const cluster: ClusterEntry = entry("cluster", context.cluster) ?? {};
  const address = cluster.server?.includes("://") === false ? `https://${cluster.server}` : (cluster.server ?? "");
  if (!URL.canParse(address)) throw new CoppiceError(`${source} has no valid server for its current-context.`);
  const namespace = (context.namespace as string | undefined) || "default";
  return { file, server: new URL(address), namespace, cluster, user: entry("user", context.user) ?? {} };
}

const beside = ({ file }: Context, name: string): string => path.resolve(path.dirname(file), name);

const contentOf = (context: Context, data?: string, file?: string): string | undefined =>
  data ? fromBase64(data) : file ? readText(beside(context, file)) : undefined;

export const caOf = (context: Context): string | undefined =>
  contentOf(context, context.cluster["certificate-authority-data"], context.cluster["certificate-authority"]);

interface ExecStatus {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

async function runPlugin(context: Context, plugin: ExecPlugin): Promise<ExecStatus> {
  const { extensions, "certificate-authority": _, ...cluster } = context.cluster;
  const ca = caOf(context);
  const config = extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension;
  const info = { ...cluster, "certificate-authority-data": ca && base64(ca), config };
  const spec = { interactive: false, cluster: plugin.provideClusterInfo ? info : undefined };
  const env = {
    ...Object.fromEntries((plugin.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: plugin.apiVersion, kind: "ExecCredential", spec }),
  };
  const program = plugin.command.includes("/") ? beside(context, plugin.command) : plugin.command;
  const output = await run(program, plugin.args ?? [], { env, timeoutSeconds: 120 });
  try {
    const { status } = JSON.parse(output) as { status: ExecStatus };
    if (status.token || status.clientKeyData) return status;
  } catch {
    // The parser's message would quote the output.
  }
  throw new CoppiceError(`The credential plugin ${plugin.command} printed no token and no client certificate.`);
}

function impersonation(user: UserEntry): Login["headers"] {
  const extra = Object.entries(user["as-user-extra"] ?? {});
  return {
    ...(user.as && { "impersonate-user": user.as }),
    ...(user["as-uid"] && { "impersonate-uid": user["as-uid"] }),
    ...(user["as-groups"] && { "impersonate-group": [...user["as-groups"]] }),
    ...Object.fromEntries(extra.map(([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values])),
  };
}

/** Tokens in files are replaced while a process runs. */
const REREAD_MS = 60_000;

/** `renew` makes a call with kubectl, which renews an auth-provider's token and stores it in the file. */
export async function logIn(context: Context, renew: () => Promise<unknown>): Promise<Login> {
  const { user } = context;
  // As with kubectl, credentials never travel unencrypted.
  if (context.server.protocol !== "https:") return { headers: impersonation(user), expires: Infinity };
  let token = user.tokenFile ? readText(beside(context, user.tokenFile)).trim() : user.token;
  if (user["auth-provider"]) {
    await renew();
    token = readContext(context.file, context.server.host).user["auth-provider"]?.config?.["id-token"];
  }
  const cert = contentOf(context, user["client-certificate-data"], user["client-certificate"]);
  const key = contentOf(context, user["client-key-data"], user["client-key"]);
  const issued = user.exec && !token && !cert && !user.username ? await runPlugin(context, user.exec) : {};
  token ||= issued.token;
  const basic = user.username && `Basic ${base64(`${user.username}:${user.password ?? ""}`)}`;
  const authorization = token ? `Bearer ${token}` : basic;
  return {
    headers: { ...impersonation(user), ...(authorization && { authorization }) },
    cert: cert ?? issued.clientCertificateData,
    key: key ?? issued.clientKeyData,
    expires:
      Date.parse(issued.expirationTimestamp ?? "") ||
      (user.tokenFile || user["auth-provider"] ? Date.now() + REREAD_MS : Infinity),
  };
}

/** A kubeconfig for one cluster and one user, whose name ends in `role`. */
export function kubeconfigWith(
  { cluster: name, server, serverCa }: Readonly<Record<"cluster" | "server" | "serverCa", string>>,
  role: string,
  user: object,
): string {
  return toYaml({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster: { server, "certificate-authority-data": base64(serverCa) } }],
    users: [{ name: `${name}-${role}`, user }],
    contexts: [{ name, context: { cluster: name, user: `${name}-${role}` } }],
    "current-context": name,
  });
}
