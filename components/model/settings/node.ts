import { z } from "zod";
import {
  dnsName,
  duration,
  exactlyOne,
  labels,
  labelValue,
  matching,
  mayBeEmpty,
  metadataKey,
  orFile,
  scalar,
  secretRef,
  text,
} from "../../../lib/schema";
import { withTraits } from "../../../lib/schema-walk";
import { kubernetesVersion } from "../../../lib/version";
import { annotationSettings } from "./annotations";

export const absolutePath = matching(
  /^(\/[\w@+=,.:-]*[\w@+=,.-])+$/,
  "an absolute path of letters, digits and _@+=,.:-",
);

/** Command-line arguments by name. The dashes are optional. */
export const argumentMap = withTraits(
  z.record(
    matching(/^(--)?[a-z0-9][-a-z0-9]*$/, "a flag's name, such as max-pods"),
    withTraits(scalar(), { takesBare: "boolean" }),
  ),
  { isArguments: true },
).transform((args) =>
  Object.fromEntries(Object.entries(args).map(([name, value]) => [name.replace(/^--/, ""), value])),
);

/** Pulumi rewrites a time that has no quotes as `2026-01-31 12:00:00 +0000 UTC`. To YAML, one with no zone is in UTC. */
const asIsoTime = (written: string): string =>
  written
    .replace(/^(\d{4}-\d\d-\d\d)$/, "$1 00:00:00")
    .replace(/^\S+ [\d:.]+$/, "$&Z")
    .replace(/^(\d{4}-\d\d-\d\d)[ t]/, "$1T")
    .replace(/ ?([+-]\d\d):?(\d\d)( \S+)?$/, "$1:$2");

const time = z
  .preprocess(
    (value) => (typeof value === "string" ? asIsoTime(value) : value),
    z.iso.datetime({ offset: true, error: "must be a time such as 2026-01-31T12:00:00Z" }),
  )
  .transform((value) => new Date(value).toISOString().replace(/\.\d+/, ""));

const taint = z.strictObject({
  key: metadataKey,
  value: mayBeEmpty(labelValue).optional(),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
});
export type Taint = z.output<typeof taint>;

const file = z
  .strictObject({
    path: absolutePath,
    content: mayBeEmpty(orFile(z.string())).optional(),
    contentFrom: secretRef.optional().describe("A secret, in place of `content`."),
    permissions: z
      .string('must be quoted, such as "0644"')
      .regex(/^0?[0-7]{3}$/, 'must be octal, such as "0644"')
      .optional()
      .describe("0644 by default, and 0600 for a secret."),
  })
  .refine(...exactlyOne("content", "contentFrom"));

const disk = z.strictObject({
  device: absolutePath.describe("Formatted only if it holds nothing."),
  mountPath: absolutePath,
  filesystem: z.enum(["ext4", "xfs"]).default("ext4"),
});
export type Disk = z.output<typeof disk>;

/** A line of authorized_keys: options if any, the key, and any comment. */
const sshKey = z
  .string()
  .trim()
  .regex(
    /^([\w-]+(="[^"\n]*")?(,[\w-]+(="[^"\n]*")?)*[ \t]+)?(ssh|ecdsa|sk)-\S+[ \t]+[A-Za-z0-9+/=]+([ \t].*)?$/,
    "must be one OpenSSH public key, as in id_ed25519.pub",
  );

/** Settings that may be given on the cluster, the control plane or a pool. Maps merge, and the nearest value wins. */
export const nodeShape = {
  os: z.enum(["ubuntu", "suse"]).optional().describe("The family of the machine image. Required, except on capd."),
  version: kubernetesVersion.optional().describe("Kubernetes. Required, except on capd."),
  drainTimeout: duration.optional().describe("How long a node may take to drain before it is removed anyway."),
  rolloutAfter: withTraits(time, { takesBare: "time" })
    .optional()
    .describe("Replaces the machines that were created before this time."),
  nodeLabels: labels.optional(),
  nodeAnnotations: annotationSettings.optional(),
  kubeletArgs: argumentMap.optional(),
  kubeletConfig: z.record(z.string(), z.unknown()).optional().describe("Fields of KubeletConfiguration."),
  sysctls: z
    .record(
      matching(/^[a-z]+([./][\w@+:-]+)+$/, "a name such as vm.max_map_count"),
      scalar(matching(/^.+$/, "one line")),
    )
    .optional()
    .describe("Kernel parameters."),
  kernelModules: z
    .array(matching(/^\w[\w-]*$/, "a module's name, such as br_netfilter"))
    .optional()
    .describe("Loaded at each boot, before `sysctls` are set."),
  taints: z.array(taint).optional(),
  files: z.array(file).optional().describe("Extra files, written before Kubernetes starts."),
  preCommands: z.array(text).optional().describe("Shell commands to run before Kubernetes starts."),
  postCommands: z.array(text).optional().describe("Shell commands to run after it has started."),
  disks: z.array(disk).optional().describe("Extra disks to format and mount."),
  sshKeys: z.array(sshKey).optional().describe("Public keys for the user `ubuntu` or `sles`."),
  ntp: z.strictObject({ servers: z.array(dnsName).min(1, "must name a server") }).optional(),
};
export type NodeSettings = z.output<z.ZodObject<typeof nodeShape>>;
