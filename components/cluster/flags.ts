import { closest, distance } from "fastest-levenshtein";
import { type Problem, problemIf, under, warningIf } from "../../lib/schema";
import { minorOf } from "../../lib/version";
import { type Cluster, poolsOf, sourceOf } from "../model/cluster";
import { ADMISSION_PLUGINS, API_SERVER, type FlagKind, GATES, KUBELET, type Program } from "./known-flags";

const BOOLEAN = "(1|t|T|true|True|TRUE|0|f|F|false|False|FALSE)";

/** What Go's flag parser takes. */
const FORMS: Record<Exclude<FlagKind, "text">, [RegExp, string]> = {
  boolean: [new RegExp(`^${BOOLEAN}$`), "true or false"],
  integer: [/^[-+]?(0[box][\da-f_]+|\d[\d_]*)$/i, "a whole number"],
  duration: [/^[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)$/, "a duration with its unit, such as 30s"],
  gates: [new RegExp(`^( *(\\w+:)?\\w+ *= *${BOOLEAN} *(,|$)|,)*$`), "a list such as First=true,Second=false"],
};

/** What one of these flags must be, where its value is wrong. */
function expectedOf(flag: string, value: string, minor: number): string | undefined {
  const unknown = (known: readonly string[]): string | undefined =>
    value.split(",").find((word) => word !== "" && !known.includes(word));
  if (flag === "cloud-provider" && !["", "external"].includes(value))
    return "external or empty, since Kubernetes has no cloud providers of its own any more";
  if (flag === "cgroup-driver" && unknown(["systemd", "cgroupfs"])) return "systemd or cgroupfs";
  const isLacking = (gate: string): boolean =>
    (GATES.removed.get(gate) ?? Infinity) <= minor || (GATES.added.get(gate) ?? 0) > minor;
  const gate = flag === "feature-gates" && value.match(/\w+(?= *=)/g)?.find(isLacking);
  if (gate) return `a list of feature gates, and 1.${minor} has no ${gate}`;
  if (/^eviction-(hard|soft)$/.test(flag) && value.split(",").some((entry) => entry.trim() && !entry.includes("<")))
    return "a list such as memory.available<500Mi,nodefs.available<10%";
  const plugin = /^(en|dis)able-admission-plugins$/.test(flag) ? unknown(ADMISSION_PLUGINS) : undefined;
  return plugin && `a list of admission plugins, and there is no ${plugin}`;
}

function checkName(program: Program, flag: string, minor: number): Problem[] {
  const stops = `${program.name} would not start`;
  const [removed = Infinity, added = 0] = [program.removed.get(flag), program.added.get(flag)];
  if (removed <= minor)
    return problemIf(
      true,
      [],
      `${stops}: the flag was removed ${removed > 0 ? `in 1.${removed}` : `before 1.${minor}`}`,
    );
  if (program.flags.has(flag)) return problemIf(minor < added, [], `${stops}: the flag is new in 1.${added}`);
  const other = [KUBELET, API_SERVER].find(({ flags }) => flags.has(flag));
  if (other) return problemIf(true, [], `${stops}: this is a flag of ${other.name}`);
  const nearest = closest(flag, [...program.flags.keys()]);
  return distance(flag, nearest) <= Math.min(2, flag.length / 4)
    ? problemIf(true, [], `${stops}: it has no such flag (did you mean ${nearest}?)`)
    : warningIf(true, [], `is not a flag of ${program.name} of 1.${minor}; unless your build adds it, ${stops}`);
}

function checkFlag(program: Program, flag: string, value: string, minor: number): Problem[] {
  const problems = checkName(program, flag, minor);
  if (problems.length > 0) return problems;
  const kind = program.flags.get(flag) ?? "text";
  const [pattern, form] = kind === "text" ? [] : FORMS[kind];
  const expected = pattern && !pattern.test(value) ? form : expectedOf(flag, value, minor);
  return problemIf(expected, [], `${program.name} would not start: the value must be ${expected ?? ""}`);
}

/** Finds the arguments that would stop the kubelet or the API server at a pool's version. */
export function checkFlags(cluster: Cluster): Problem[] {
  const { settings, controlPlane } = cluster;
  const { ownKubeletFlags = [] } = cluster.distribution;
  // Most arguments are inherited by every pool.
  const seen = new Set<string>();
  const ofKubelets = poolsOf(cluster).flatMap((pool) =>
    Object.entries<string>(pool.kubeletArgs ?? {}).flatMap(([flag, value]) => {
      const path = sourceOf(cluster, pool, "kubeletArgs", flag);
      const key = [pool.version, ...path].join();
      if (seen.has(key) || ownKubeletFlags.includes(flag)) return [];
      seen.add(key);
      return under(path, [
        ...checkFlag(KUBELET, flag, value, minorOf(pool.version)),
        ...warningIf(
          flag === "eviction-soft" && value && !pool.kubeletArgs?.["eviction-soft-grace-period"],
          [],
          "the kubelet would not start without eviction-soft-grace-period, unless its configuration file has that",
        ),
      ]);
    }),
  );
  const args: Record<string, string> = settings.apiServerArgs;
  const rival = (flag: string, others: RegExp): Problem[] => {
    const other = flag in args && Object.keys(args).find((name) => others.test(name));
    return problemIf(
      other,
      ["apiServerArgs", flag],
      `the API server would not start: it cannot go with ${String(other)}`,
    );
  };
  return [
    ...ofKubelets,
    ...Object.entries(args).flatMap(([flag, value]) =>
      under(["apiServerArgs", flag], checkFlag(API_SERVER, flag, value, minorOf(controlPlane.version))),
    ),
    ...rival("authentication-config", /^oidc-/),
    ...rival("authorization-config", /^authorization-(mode|webhook-)/),
    ...problemIf(
      Boolean(args["oidc-issuer-url"]) !== Boolean(args["oidc-client-id"]),
      "apiServerArgs",
      "the API server would not start: oidc-issuer-url and oidc-client-id need each other",
    ),
  ];
}
