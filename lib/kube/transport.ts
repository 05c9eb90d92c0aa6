import fs from "node:fs";
import { isIP } from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import { checkServerIdentity, type ConnectionOptions, createSecureContext } from "node:tls";
import { gunzipSync } from "node:zlib";
import type { Agent, Dispatcher, ProxyAgent } from "undici";
import { dig } from "../data";
import { CoppiceError, messageOf } from "../errors";
import { defaultCas } from "../trust";
import { ApiError } from "./errors";
import { caOf, type Context, type Login, logIn } from "./kubeconfig";
import type { Timeouts } from "./types";

export interface Request {
  readonly method?: "GET" | "PATCH" | "DELETE";
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** For the whole request with its retries. 30 by default. */
  readonly timeoutSeconds?: number;
}

export interface Answer {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly text: string;
}

interface Connection {
  readonly login: Login;
  readonly dispatcher: Dispatcher;
}

const MAX_RETRIES = 10;
const CONNECT_SECONDS = 10;
const READ_SECONDS = 30;
/** An idle connection is soon dropped, since the address may move to another machine. */
const POOL = { connections: 8, keepAliveTimeout: 4000, keepAliveMaxTimeout: 4000 };
const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

/** kubectl trusts the system's CAs where a kubeconfig names none, and Node only its own. */
function systemCas(): string[] {
  const bundle = [process.env.SSL_CERT_FILE, ...SYSTEM_BUNDLES].find((file) => file && fs.existsSync(file));
  return [...defaultCas(), ...(bundle ? [fs.readFileSync(bundle, "utf8")] : [])];
}

/* eslint-disable @typescript-eslint/no-require-imports */
/** Loaded late and in parts: most runs ask nothing, and the whole of undici takes several times as long to load. */
const undici = {
  Agent: () => require("undici/lib/dispatcher/agent") as typeof Agent,
  // A tunnel needs methods that only the index puts on dispatchers.
  ProxyAgent: () => (require("undici") as { ProxyAgent: typeof ProxyAgent }).ProxyAgent,
  request: () =>
    require("undici/lib/api/api-request") as (options: Dispatcher.RequestOptions) => Promise<Dispatcher.ResponseData>,
};
/* eslint-enable @typescript-eslint/no-require-imports */

function dispatcherFor(context: Context, { cert, key }: Login, connectSeconds = CONNECT_SECONDS): Dispatcher {
  const { cluster, server } = context;
  const verifies = server.protocol === "https:" && !cluster["insecure-skip-tls-verify"];
  const name = cluster["tls-server-name"] || server.hostname.replace(/^\[|\]$/g, "");
  const ca = verifies ? (caOf(context) ?? systemCas()) : [];
  const tls = {
    // As in Go, a kubeconfig's CA may be an intermediate one.
    secureContext: createSecureContext({ ca, cert, key, allowPartialTrustChain: true }),
    rejectUnauthorized: verifies,
    servername: isIP(name) ? undefined : name,
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
    timeout: connectSeconds * 1000,
  } satisfies ConnectionOptions;
  const uri = cluster["proxy-url"];
  if (!uri) return new (undici.Agent())({ ...POOL, connect: tls });
  // Given any proxyTls, undici would also speak TLS to a SOCKS proxy.
  const proxyTls = uri.startsWith("https:")
    ? { ca: [systemCas(), ca].flat(), rejectUnauthorized: verifies }
    : undefined;
  return new (undici.ProxyAgent())({ ...POOL, uri, requestTls: tls, proxyTls });
}

/** Undefined for text that is not JSON. The parser's own message would quote it. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function failureOf({ status, text }: Answer, cluster: string): ApiError {
  const body = parseJson(text);
  if (dig(body, "kind") !== "Status")
    return new ApiError(`Error from ${cluster} (${status}): ${text.trim().slice(0, 2000)}`, status);
  const { reason, message, details } = body as { reason?: string; message?: string; details?: { name?: string } };
  const isMissingObject = status === 404 && Boolean(details?.name);
  return new ApiError(`Error from ${cluster} (${reason || status}): ${message ?? ""}`, status, isMissingObject);
}

/** The other end had already closed the connection, or is another machine by now. */
const isReset = (error: unknown): boolean =>
  ["ECONNRESET", "EPIPE", "UND_ERR_SOCKET"].includes(String(dig(error, "code")));

/** Requests to one API server. undici does not hold the process for a connection that is idle. */
export class Transport {
  private login?: Promise<Login>;
  private connection?: Connection;
  private hasAnswered = false;

  constructor(
    private readonly name: string,
    private readonly context: Context,
    private readonly renewLogin: () => Promise<unknown>,
    private readonly timeouts: Timeouts = {},
  ) {}

  /** Resolves only with a success. Each request that Coppice makes is safe to repeat. */
  async send(request: Request): Promise<Answer> {
    const { readSeconds = READ_SECONDS, reachSeconds = readSeconds } = this.timeouts;
    const { timeoutSeconds = this.hasAnswered ? readSeconds : reachSeconds } = request;
    let connection = await this.connect();
    const deadline = Date.now() + timeoutSeconds * 1000;
    for (let retries = 0; ; retries++, connection = await this.connect()) {
      let answer: Answer;
      try {
        answer = await this.exchange(connection, { ...request, timeoutSeconds }, deadline - Date.now());
        this.hasAnswered = true;
      } catch (error) {
        this.drop(connection);
        if (retries === 0 && isReset(error)) continue;
        // A name with several addresses fails with a code and no message.
        const why = messageOf(error) || String(dig(error, "code"));
        throw new CoppiceError(`Cannot reach ${this.name} at ${this.context.server.host}: ${why}`, { cause: error });
      }
      if (answer.status >= 200 && answer.status < 300) return answer;
      if (answer.status === 401) {
        this.login = undefined;
        if (retries === 0) continue;
      }
      const waitMs = Number(answer.headers["retry-after"]) * 1000;
      const isBusy = answer.status === 429 || answer.status >= 500;
      if (!(isBusy && retries < MAX_RETRIES && Date.now() + waitMs < deadline)) throw failureOf(answer, this.name);
      await pause(waitMs);
    }
  }

  async json<T>(request: Request): Promise<T> {
    const body = parseJson((await this.send(request)).text);
    if (!body) throw new CoppiceError(`The answer of ${this.name} for ${request.path} is not JSON.`);
    return body as T;
  }

  /** Has the next request open a connection of its own. */
  disconnect(): void {
    if (this.connection) this.drop(this.connection);
  }

  private async connect(): Promise<Connection> {
    const login = await (this.login ??= logIn(this.context, this.renewLogin)).catch((error: unknown) => {
      this.login = undefined;
      throw error;
    });
    if (login.expires <= Date.now()) this.login = undefined;
    if (this.connection && this.connection.login !== login) this.drop(this.connection);
    return (this.connection ??= { login, dispatcher: dispatcherFor(this.context, login, this.timeouts.reachSeconds) });
  }

  /** Where one connection has failed, the others in its pool lead to the same machine. */
  private drop(connection: Connection): void {
    if (this.connection !== connection) return;
    this.connection = undefined;
    // Requests that have just been given this pool must still be able to start.
    setImmediate(() => void connection.dispatcher.close().catch(() => undefined));
  }

  private async exchange({ login, dispatcher }: Connection, request: Request, timeoutMs: number): Promise<Answer> {
    const { method = "GET", path, query = {}, body } = request;
    const { origin, pathname } = this.context.server;
    const search = new URLSearchParams(
      Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1])),
    );
    const abort = new AbortController();
    const receive = async (): Promise<Answer> => {
      const response = await undici.request().call(dispatcher, {
        origin,
        path: `${pathname.replace(/\/$/, "")}${path}${search.size > 0 ? `?${search.toString()}` : ""}`,
        method,
        headers: {
          accept: "application/json, */*",
          "accept-encoding": "gzip",
          "user-agent": "coppice",
          ...login.headers,
          ...request.headers,
        },
        body,
        signal: abort.signal,
      });
      const bytes = Buffer.from(await response.body.arrayBuffer());
      const text = (response.headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes).toString();
      return { status: response.statusCode, headers: response.headers, text };
    };
    let timer: NodeJS.Timeout | undefined;
    // undici acts on the signal only once the request has a connection.
    const timeout = new Promise<never>((_, reject) => {
      timer = setTimeout(
        () => {
          reject(new Error(`no answer within ${Math.ceil(request.timeoutSeconds ?? READ_SECONDS)} s`));
          abort.abort();
        },
        Math.max(timeoutMs, 0),
      );
    });
    return Promise.race([receive(), timeout]).finally(() => clearTimeout(timer));
  }
}
