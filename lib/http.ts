import { createSecureContext, type SecureContext } from "node:tls";
import { messageOf } from "./errors";
import { bypasses } from "./network";
import type { Strings } from "./objects";
import { defaultCas } from "./trust";

/** How this machine reaches a server. */
export interface Route {
  /** The stack's proxy variables. Without them the shell's apply. */
  readonly proxy: Strings;
  /** Authorities to trust beside the public ones and those of NODE_EXTRA_CA_CERTS. */
  readonly ca?: string;
  readonly verifyTls?: boolean;
}

export interface Request {
  readonly method?: string;
  readonly headers?: Strings;
  readonly body?: string;
  /** For the headers, and then between parts of the body. 30 by default. */
  readonly timeoutSeconds?: number;
}

export interface Answer {
  readonly status: number;
  readonly ok: boolean;
  readonly headers: Strings;
  readonly body: Buffer;
}

function proxyOf(address: URL, { proxy }: Route): string | undefined {
  const variables: NodeJS.ProcessEnv = Object.keys(proxy).length > 0 ? proxy : process.env;
  const read = (name: string): string | undefined => variables[name] || variables[name.toUpperCase()] || undefined;
  const named = read(`${address.protocol.slice(0, -1)}_proxy`);
  if (named === undefined || bypasses(read("no_proxy") ?? "", address)) return undefined;
  // curl and Go take `proxy:3128` too.
  return named.includes("://") ? named : `http://${named}`;
}

const contexts = new Map<string, SecureContext>();

/** Parsing the public authorities takes longer than most requests. */
function trusting(ca: string): SecureContext {
  const context = contexts.get(ca) ?? createSecureContext({ ca: [...defaultCas(), ca] });
  contexts.set(ca, context);
  return context;
}

/** Resolves with any answer, whatever its status. It rejects, with the cause as the message, only if there is none. */
export async function request(url: string, route: Route, options: Request = {}): Promise<Answer> {
  // Loaded late: most runs ask nothing.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { Agent, ProxyAgent, fetch } = require("undici") as typeof import("undici");
  const { timeoutSeconds = 30, ...init } = options;
  const proxyTls = { secureContext: route.ca === undefined ? undefined : trusting(route.ca), timeout: 5000 };
  const tls = { ...proxyTls, rejectUnauthorized: route.verifyTls ?? true };
  const uri = proxyOf(new URL(url), route);
  const limits = { headersTimeout: timeoutSeconds * 1000, bodyTimeout: timeoutSeconds * 1000 };
  const dispatcher = uri
    ? new ProxyAgent({ uri, requestTls: tls, proxyTls, proxyTunnel: false, ...limits })
    : new Agent({ connect: tls, ...limits });
  try {
    const response = await fetch(url, { ...init, dispatcher });
    const { status, ok, headers } = response;
    return { status, ok, headers: Object.fromEntries(headers), body: Buffer.from(await response.arrayBuffer()) };
  } catch (error) {
    throw new Error(messageOf(error instanceof Error && error.cause ? error.cause : error), { cause: error });
  } finally {
    await dispatcher.destroy();
  }
}
