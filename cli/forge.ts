// The APIs of GitLab and GitHub, as a job reaches them.
import fs from "node:fs";
import { CoppiceError, messageOf } from "../lib/errors";
import { request } from "../lib/http";
import type { Strings } from "../lib/objects";

/** Where Debian, Red Hat and SUSE keep the CAs that the machine trusts. Node.js reads none of them. */
const SYSTEM_CAS = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"];

export class ForgeError extends CoppiceError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const isForbidden = (error: unknown): error is ForgeError => error instanceof ForgeError && error.status === 403;

export function need(name: string): string {
  const value = process.env[name];
  if (value) return value;
  throw new CoppiceError(`${name} is not set. This command runs in a pipeline; see docs/pipelines.md.`);
}

function runnerCas(): string {
  const { CI_SERVER_TLS_CA_FILE, SSL_CERT_FILE } = process.env;
  return [CI_SERVER_TLS_CA_FILE, SSL_CERT_FILE, ...SYSTEM_CAS]
    .flatMap((file) => (file && fs.existsSync(file) ? [fs.readFileSync(file, "utf8")] : []))
    .join("\n");
}

export type Api = <T>(method: string, url: string, body?: unknown) => Promise<T>;

function apiWith(headers: Strings): Api {
  const route = { proxy: {}, ca: runnerCas() };
  return async <T>(method: string, url: string, body?: unknown) => {
    const answer = await request(url, route, {
      method,
      headers: { ...headers, "content-type": "application/json" },
      body: JSON.stringify(body),
    }).catch((error: unknown) => {
      throw new CoppiceError(`${method} ${url} failed: ${messageOf(error)}.`);
    });
    if (!answer.ok) throw new ForgeError(`${method} ${url} failed with HTTP status ${answer.status}.`, answer.status);
    try {
      return JSON.parse(answer.body.toString()) as T;
    } catch {
      throw new CoppiceError(`The answer to ${method} ${url} is not JSON. Check the runner's proxy.`);
    }
  };
}

export const gitlabApi = (): Api => apiWith({ "private-token": need("GITLAB_TOKEN") });

export const githubApi = (): Api => apiWith({ authorization: `Bearer ${need("GITHUB_TOKEN")}` });

export const githubRepository = (): string => `${need("GITHUB_API_URL")}/repos/${need("GITHUB_REPOSITORY")}`;

/** Adds Markdown to the page of a GitHub job, which takes no token. Returns whether there is such a page. */
export function addToSummary(markdown: string): boolean {
  const file = process.env.GITHUB_STEP_SUMMARY;
  if (file) fs.appendFileSync(file, `${markdown}\n`);
  return Boolean(file);
}
