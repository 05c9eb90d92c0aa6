// A pool's kubeletConfig, sysctls and kernelModules.
import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { type Data, lines, mapValues, pick, sortedEntries, sortKeys, unique, when } from "../../lib/data";
import type { Strings } from "../../lib/objects";
import { flag, integer, type Problem, problemIf, scalar, under, warningIf } from "../../lib/schema";
import { toYaml } from "../../lib/yaml";
import { cisProfileOf, type Cluster, type Pool, sourceOf } from "../model/cluster";
import type { NodeFile, Steps } from "../model/node";
import { GO_DURATION } from "./known-flags";
import { type FieldKind, KUBELET_FIELDS } from "./kubelet-fields";

const KUBELET_FILE = "/etc/coppice/kubelet.yaml";
const SYSCTL_FILE = "/etc/sysctl.d/99-coppice.conf";
const TYPE = { apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration" };

/** A kubelet sets these as it starts. With protectKernelDefaults, it refuses to start on other values instead. */
const KUBELET_SYSCTLS: Strings = {
  "kernel.keys.root_maxbytes": "25000000",
  "kernel.keys.root_maxkeys": "1000000",
  "kernel.panic": "10",
  "kernel.panic_on_oops": "1",
  "vm.overcommit_memory": "1",
  "vm.panic_on_oom": "0",
};

const requiredSysctls = (cluster: Cluster, { kubeletConfig }: Pool): Strings =>
  (flag.safeParse(kubeletConfig?.protectKernelDefaults).data ?? cisProfileOf(cluster)) ? KUBELET_SYSCTLS : {};

const quantity = z.union([scalar(), z.number().transform(String)]);

/** Each gives the kubelet the type that it needs, however the value was typed. */
const FORMS: Record<FieldKind, [z.ZodType, string]> = {
  boolean: [flag, "true or false"],
  integer: [integer(-(2 ** 31), Number.MAX_SAFE_INTEGER), "a whole number"],
  number: [z.union([z.number(), z.string().trim().min(1).transform(Number).pipe(z.number())]), "a number"],
  duration: [scalar(z.string().regex(GO_DURATION)), "a duration with its unit, such as 30s"],
  text: [scalar(), "text"],
  list: [z.array(z.string()), "a list of texts"],
  records: [z.array(z.record(z.string(), z.unknown())), "a list of maps"],
  texts: [z.record(z.string(), quantity), "a map of texts"],
  gates: [z.record(z.string(), flag), "a map of true or false"],
  map: [z.record(z.string(), z.unknown()), "a map"],
};

/** A configuration that was pasted whole has these two as well. */
const ownFieldsOf = ({ kubeletConfig = {} }: Pool): Data => pick(kubeletConfig, (name) => !Object.hasOwn(TYPE, name));

function kubeletConfigOf(cluster: Cluster, pool: Pool): Data {
  const own = mapValues(ownFieldsOf(pool), (value, name) => FORMS[KUBELET_FIELDS.get(name) ?? "map"][0].parse(value));
  return sortKeys({ ...cisProfileOf(cluster)?.kubeletConfig, ...own });
}

const hasFields = (config: Data): boolean => Object.keys(config).length > 0;

export const tuningArgs = (cluster: Cluster, pool: Pool): Strings =>
  hasFields(kubeletConfigOf(cluster, pool)) && cluster.distribution.kubeletConfigFile === undefined
    ? { config: KUBELET_FILE }
    : {};

/** A node that cannot be tuned must not join, and look as if it were. */
export function tuningSteps(cluster: Cluster, pool: Pool): Steps {
  const config = kubeletConfigOf(cluster, pool);
  const modules = unique(pool.kernelModules ?? []);
  const sysctls = sortedEntries<string>({ ...requiredSysctls(cluster, pool), ...pool.sysctls });
  return {
    files: [
      ...when<NodeFile>(modules.length > 0, { path: "/etc/modules-load.d/coppice.conf", content: lines(...modules) }),
      ...when<NodeFile>(sysctls.length > 0, {
        path: SYSCTL_FILE,
        content: lines(...sysctls.map(([name, value]) => `${name} = ${value}`)),
      }),
      ...when<NodeFile>(hasFields(config), {
        path: cluster.distribution.kubeletConfigFile ?? KUBELET_FILE,
        permissions: "0600",
        content: toYaml({ ...TYPE, ...config }),
      }),
    ],
    pre: [
      ...when(modules.length > 0, `modprobe -a ${modules.join(" ")} || exit 1`),
      ...when(sysctls.length > 0, `sysctl -p ${SYSCTL_FILE} || exit 1`),
    ],
  };
}

const flagFor = (field: string): string => field.replace(/([a-z])([A-Z])/g, "$1-$2").toLowerCase();

export function checkTuning(cluster: Cluster, pool: Pool): Problem[] {
  const args: Strings = { ...cluster.infrastructure.nodeIdentity.kubeletArgs, ...pool.kubeletArgs };
  const fields = Object.entries(ownFieldsOf(pool));
  return [
    ...fields.flatMap(([name, value]) => {
      const kind = KUBELET_FIELDS.get(name);
      const nearest = (): string => closest(name, [...KUBELET_FIELDS.keys()]);
      const [schema, form] = FORMS[kind ?? "map"];
      const fault = kind
        ? !schema.safeParse(value).success && `must be ${form}, found ${JSON.stringify(value)}`
        : `is not a field of KubeletConfiguration (the nearest is ${nearest()})`;
      return under(sourceOf(cluster, pool, "kubeletConfig", name), [
        ...problemIf(fault, [], String(fault)),
        ...warningIf(
          kind && kind !== "gates" && flagFor(name) in args,
          [],
          `has no effect, because the kubelet's flag ${flagFor(name)} outranks it; set that in kubeletArgs`,
        ),
      ]);
    }),
    ...problemIf(
      fields.length > 0 && "config" in args,
      sourceOf(cluster, pool, "kubeletArgs", "config"),
      "cannot go with kubeletConfig",
    ),
    ...Object.entries<string>(pool.sysctls ?? {}).flatMap(([name, value]) => {
      const needed = requiredSysctls(cluster, pool)[name.replaceAll("/", ".")] ?? value;
      return problemIf(
        needed !== value,
        sourceOf(cluster, pool, "sysctls", name),
        `must be ${needed} with hardening: cis or protectKernelDefaults, or the kubelet would not start; found ${value}`,
      );
    }),
  ];
}
