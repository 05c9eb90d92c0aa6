import { closest, distance } from "fastest-levenshtein";
import { type Problem, problemIf, under, warningIf } from "../../lib/schema";
import { minorOf } from "../../lib/version";
import { type Cluster, poolsOf, sourceOf } from "../model/cluster";
import { ADMISSION_PLUGINS, API_SERVER, type FlagKind, GATES, GO_DURATION, KUBELET, type Program } from "./known-flags";

const BOOLEAN = "(1|t|T|true|True|TRUE|0|f|F|false|False|FALSE)";

/** What Go's flag parser takes. */
const FORMS: Record<Exclude<FlagKind, "text">, [RegExp, string]> = {
  boolean: [new RegExp(`^${BOOLEAN}$`), "true or false"],
  integer: [/^[-+]?(0[box][\da-f_]+|\d[\d_]*)$/i, "a whole number"],
  duration: [GO_DURATION, "a duration with its unit, such as 30s"],
  gates: [new RegExp(`^( *(\\w+:)?\\w+ *= *${BOOLEAN} *(,|$)|,)*$`), "a list such as First=true,Second=false"],
};

const QUANTITY = "[-+]?[\\d.]+([KMGTPE]i|[numkMGTPE]|[eE][-+]?\\d+)?";
const listOf = (entry: string): RegExp => new RegExp(`^(\\s*${entry}\\s*(,|$)|\\s*,)*\\s*$`);

/** The flags whose text has a form of its own, by name. */
const TEXT_FORMS: [RegExp, RegExp, string][] = [
  [
    /^cloud-provider$/,
    /^(external)?$/,
    "external or empty, since Kubernetes has no cloud providers of its own any more",
  ],
  [/^cpu-manager-policy$/, /^(none|static)?$/, "none or static"],
  [
    /^eviction-(hard|soft)$/,
    listOf(`[^,<]+<\\s*(${QUANTITY}|[\\d.]+%)`),
    "a list such as memory.available<500Mi,nodefs.available<10%",
  ],
  [/^(system|kube)-reserved$/, listOf(`[^,=]+=\\s*${QUANTITY}`), "a list such as cpu=500m,memory=1Gi"],
  [/^tls-min-version$/, /^(VersionTLS1[0-3])?$/, "VersionTLS12, VersionTLS13 or the like"],
  [/^oidc-issuer-url$/, /^(https:\/\/|$)/i, "an https:// URL"],
];

const AUTHORIZATION_MODES = ["AlwaysAllow", "AlwaysDeny", "ABAC", "Webhook", "RBAC", "Node"];

/** What one of these flags must be, where its value is wrong. */
function expectedOf(flag: string, value: string, minor: number): string | undefined {
  const unknown = (known: readonly string[]): string | undefined =>
    value.split(",").find((word) => word !== "" && !known.includes(word));
  const broken = TEXT_FORMS.find(([name, form]) => name.test(flag) && !form.test(value));
  if (broken) return broken[2];
  const isLacking = (gate: string): boolean =>
    (GATES.removed.get(gate) ?? Infinity) <= minor || (GATES.added.get(gate) ?? 0) > minor;
  const gate = flag === "feature-gates" && value.match(/\w+(?= *=)/g)?.find(isLacking);
  if (gate) return `a list of feature gates, and 1.${minor} has no ${gate}`;
  const mode = flag === "authorization-mode" && unknown(AUTHORIZATION_MODES);
  if (mode) return `a list of authorization modes, and there is no ${mode}`;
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

/** What a kubelet's flag needs beside it, where the other arguments lack that. */
function companionOf(flag: string, value: string, args: Readonly<Partial<Record<string, string>>>): string | undefined {
  if (flag === "eviction-soft" && value && !args["eviction-soft-grace-period"]) return "eviction-soft-grace-period";
  if (flag === "image-gc-high-threshold" && Number(value) <= Number(args["image-gc-low-threshold"] ?? 80))
    return "a lower image-gc-low-threshold";
  const reserves = args["reserved-cpus"] || /\bcpu\s*=/.test([args["system-reserved"], args["kube-reserved"]].join());
  return flag === "cpu-manager-policy" && value === "static" && !reserves ? "a reserved CPU" : undefined;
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
      const lacking = companionOf(flag, value, pool.kubeletArgs ?? {});
      return under(path, [
        ...checkFlag(KUBELET, flag, value, minorOf(pool.version)),
        ...warningIf(
          lacking,
          [],
          `the kubelet would not start without ${lacking ?? ""}, unless its configuration file has that`,
        ),
        ...warningIf(
          flag === "cgroup-driver" && !["", "systemd", "cgroupfs"].includes(value),
          [],
          "is neither systemd nor cgroupfs, so pods may fail to start, unless the container runtime reports its own driver",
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
