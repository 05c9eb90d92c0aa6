// What `doctor` asks of the site's BMCs and image servers. Every request only reads.
import { base64, dig } from "../../../../lib/data";
import { messageOf } from "../../../../lib/errors";
import { type Request, request, type Route } from "../../../../lib/http";
import { proxyVariables } from "../../../../lib/proxy";
import { type Problem, problemIf } from "../../../../lib/schema";
import { type Reveal, usernameAndPassword } from "../../../../lib/secrets";
import { poolsOf } from "../../../model/cluster";
import type { Survey } from "../../../model/lifecycle";
import { isRedfish, systemUrl } from "./bmc";
import { type BareHost, type Capm3, hostsOf, pathOf } from "./settings";

const AT_ONCE = 16;

type Question = () => Promise<Problem[]>;

/** `judge` says what is wrong with an answer. */
const ask =
  (
    path: string[],
    url: string,
    route: Route,
    options: Request,
    judge: (status: number, body: string) => string | undefined,
  ): Question =>
  async () => {
    const fault = await request(url, route, { timeoutSeconds: 15, ...options }).then(
      ({ status, body }) => judge(status, body.toString()),
      (error: unknown) => `cannot be reached: ${messageOf(error)}`,
    );
    return problemIf(fault, path, `${url} ${fault ?? ""}`);
  };

function judgeSystem(status: number, body: string): string | undefined {
  if (status === 401 || status === 403) return `answers ${status}; check bmc.credentials`;
  if (status !== 200) return `answers ${status}; the BMC lists its systems at /redfish/v1/Systems`;
  let answer: unknown;
  try {
    answer = JSON.parse(body);
  } catch {
    return "does not answer in JSON, so it is no Redfish system";
  }
  const members = dig(answer, "Members");
  if (Array.isArray(members))
    return members.length === 1 ? undefined : `lists ${members.length} systems; add the path of one to the address`;
  const isSystem = dig(answer, "PowerState") !== undefined || dig(answer, "Boot") !== undefined;
  return isSystem ? undefined : "is no Redfish system; the BMC lists them at /redfish/v1/Systems";
}

function askBmc(cluster: Capm3, { name, bmc, maintenance }: BareHost, reveal: Reveal): Question[] {
  if (maintenance || !bmc?.address || !bmc.credentials || !isRedfish(bmc.address)) return [];
  const { username = "", password = "" } = usernameAndPassword(bmc.credentials, reveal);
  // Ironic reaches a BMC through no proxy.
  const route = { proxy: { no_proxy: "*" }, ca: cluster.site.extraCaCerts, verifyTls: bmc.verifyTls };
  const headers = { authorization: `Basic ${base64(`${username}:${password}`)}`, accept: "application/json" };
  return [
    ask([...cluster.path, "capm3", "hosts", name, "bmc"], systemUrl(bmc.address), route, { headers }, judgeSystem),
  ];
}

function askImages(cluster: Capm3, reveal: Reveal): Question[] {
  const route = { proxy: proxyVariables(cluster.proxy, reveal), ca: cluster.site.extraCaCerts };
  const places = new Map<string, string[]>([
    ...poolsOf(cluster).flatMap((pool) =>
      [pool.machine.image?.url, pool.machine.image?.checksum].map(
        (url) => [url ?? "", pathOf(cluster, pool, "image")] as const,
      ),
    ),
    ...Object.values(cluster.own.ironic?.ramdisk ?? {}).map((url): [string, string[]] => [
      url,
      ["capm3", "ironic", "ramdisk"],
    ]),
  ]);
  // Ironic too checks an image with HEAD, and gives up on a server that refuses it.
  return [...places]
    .filter(([url]) => /^https?:/.test(url))
    .map(([url, path]) =>
      ask([...cluster.path, ...path], url, route, { method: "HEAD" }, (status) =>
        status === 200 ? undefined : `answers ${status}`,
      ),
    );
}

/** `up` asks nothing: a BMC that is down must not stop the update that takes its host out. */
export async function survey(clusters: readonly Capm3[], { command, reveal }: Survey): Promise<Problem[]> {
  if (command !== "doctor") return [];
  const questions = clusters.flatMap((cluster) => [
    ...askImages(cluster, reveal),
    ...hostsOf(cluster).flatMap((host) => askBmc(cluster, host, reveal)),
  ]);
  const problems: Problem[] = [];
  for (let first = 0; first < questions.length; first += AT_ONCE)
    problems.push(...(await Promise.all(questions.slice(first, first + AT_ONCE).map((question) => question()))).flat());
  return problems;
}
