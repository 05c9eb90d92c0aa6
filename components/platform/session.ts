import path from "node:path";
import type { Data } from "../../lib/data";
import type { Outside } from "../../lib/download";
import { CoppiceError } from "../../lib/errors";
import { proxyFor, proxyVariables } from "../../lib/proxy";
import { type Reveal, revealFrom } from "../../lib/secrets";
import { basicAuth } from "../../lib/site";
import { downloadToolsFrom, type ToolName } from "../../lib/tools";
import { type Upstream, upstreamFrom } from "../../lib/upstream";
import { RELEASES } from "../cluster/releases";
import type { Session, StackInput } from "../model/session";
import { bootstrapHostOf, type Stack } from "../model/stack";
import { restoreStack } from "./parse";
import { projectRoot } from "./project";
import type { Version } from "./today";
import { tokensOf } from "./urls";

/** The settings that say how this machine gets files, which may name secrets. */
export const downloadSettings = ({ settings }: Stack): Data => ({
  proxies: settings.proxies,
  credentials: settings.mirror?.credentials,
});

export function outsideOf({ settings }: Stack, reveal: Reveal, root: string): Outside {
  const mirror = settings.mirror?.files ?? (process.env.COPPICE_UPSTREAM || undefined);
  const credentials = settings.mirror?.credentials;
  return {
    mirror: mirror === undefined || /^https?:\/\//.test(mirror) ? mirror : path.resolve(root, mirror),
    isPartial: settings.mirror?.files === undefined,
    authorization: credentials && reveal(credentials, basicAuth),
    proxy: proxyVariables(proxyFor(settings.proxies, { pods: [], services: [], domain: "cluster.local" }), reveal),
    ca: settings.extraCaCerts,
  };
}

/** The stack's upstream files. The offline variant of Flux takes its own from a folder or the cache alone. */
export function upstreamOf({ settings }: Stack, outside: Outside): Upstream {
  const [anywhere, local] = [upstreamFrom(outside, RELEASES), upstreamFrom({ ...outside, offline: true }, RELEASES)];
  return (name, adapt) =>
    (name === "flux" && settings.flux.bootstrapVariant === "offline" ? local : anywhere)(name, adapt);
}

/** The tools that building or destroying the management cluster takes. */
export const toolsFor = (stack: Stack): ToolName[] => [
  "kubectl",
  "clusterctl",
  ...(bootstrapHostOf(stack) === "kind" ? (["kind"] as const) : []),
];

export function restoreVersion({ format, config, secrets }: StackInput): Version {
  if ((format as number) !== 1)
    throw new CoppiceError("This stack was last updated by a newer Coppice. Upgrade Coppice to work on it.");
  const stack = restoreStack(config);
  return { stack, secrets: { ...tokensOf(stack), ...secrets } };
}

export function sessionOf(id: string, { stack, secrets }: Version): Session {
  const reveal = revealFrom(secrets);
  const outside = outsideOf(stack, reveal, projectRoot());
  downloadToolsFrom(() => outside);
  return { id, stack, reveal, upstream: upstreamOf(stack, outside) };
}

export const openSession = (input: StackInput): Session => sessionOf(input.id, restoreVersion(input));
