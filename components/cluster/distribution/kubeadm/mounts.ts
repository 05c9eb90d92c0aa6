import path from "node:path";
import { sortedEntries, unique, when } from "../../../../lib/data";
import type { Field } from "../../../../lib/kinds";
import { type Problem, problemIf, warningIf } from "../../../../lib/schema";
import type { Cluster } from "../../../model/cluster";
import { AUDIT_FOLDER, auditOf } from "../../security/audit";

type Volume = Field<"KubeadmControlPlane", "spec.kubeadmConfigSpec.clusterConfiguration.apiServer.extraVolumes[]">;

// kubeadm runs the API server in a pod, which sees only these folders of its node.
const MOUNTED = [
  "/etc/kubernetes/pki",
  "/etc/ssl/certs",
  "/etc/ca-certificates",
  "/etc/pki/ca-trust",
  "/etc/pki/tls/certs",
  "/usr/share/ca-certificates",
  "/usr/local/share/ca-certificates",
];

const NAMES_A_FILE = /(file|-config|-manifest|^kubelet-(certificate-authority|client-certificate|client-key))$/;

const isBelow = (file: string, folder: string): boolean => path.posix.normalize(file).startsWith(`${folder}/`);

/** The flags that name a file outside those folders. */
const unseenFiles = ({ settings }: Cluster): [flag: string, file: string][] =>
  sortedEntries<string>(settings.apiServerArgs)
    .flatMap(([flag, value]): [string, string][] => {
      if (flag === "tls-sni-cert-key") return (value.split(":")[0] ?? "").split(",").map((file) => [flag, file]);
      return NAMES_A_FILE.test(flag) && flag !== "runtime-config" && value ? [[flag, value]] : [];
    })
    .filter(([, file]) => !MOUNTED.some((folder) => isBelow(file, folder)));

/** The patches that give the pod volumes of their own, directly or through kubeadm's patches. */
const volumePatches = ({ settings }: Cluster): string[] =>
  settings.patches.map(({ patch = "" }) => patch).filter((patch) => /extraVolumes|patches[^]*directory/.test(patch));

const isWritten = ({ controlPlane }: Cluster, file: string): boolean =>
  controlPlane.files?.some((other) => other.path === file) ?? false;

/** Mounts for the files that the stack writes and a flag names. Where a patch sets volumes, they are the patch's to give. */
const fileVolumes = (cluster: Cluster): Volume[] =>
  unique(unseenFiles(cluster).map(([, file]) => file))
    .filter((file) => isWritten(cluster, file) && volumePatches(cluster).length === 0)
    .map((file, index): Volume => ({
      name: `file-${index}`,
      hostPath: file,
      mountPath: file,
      readOnly: true,
      pathType: "File",
    }));

export const apiServerVolumes = (cluster: Cluster): Volume[] => [
  ...fileVolumes(cluster),
  ...when<Volume>(auditOf(cluster), {
    name: "audit-log",
    hostPath: AUDIT_FOLDER,
    mountPath: AUDIT_FOLDER,
    pathType: "DirectoryOrCreate",
  }),
];

export function checkApiServerFiles(cluster: Cluster): Problem[] {
  const patches = volumePatches(cluster);
  const paths = patches.flatMap((patch) => patch.match(/\/[\w@+=.\-/]*[\w]/g) ?? []);
  const isOpaque = patches.some((patch) => !patch.includes("extraVolumes"));
  const log = cluster.settings.apiServerArgs["audit-log-path"] ?? "-";
  const isPatchedIn = (file: string): boolean => paths.some((mount) => mount === file || isBelow(file, mount));
  return [
    ...unseenFiles(cluster).flatMap(([flag, file]) =>
      patches.length === 0
        ? problemIf(
            !isWritten(cluster, file),
            ["apiServerArgs", flag],
            `the API server's pod cannot read ${file}; write it with controlPlane.files, which mounts it, or keep it under /etc/kubernetes/pki`,
          )
        : (isOpaque ? warningIf : problemIf)(
            !isPatchedIn(file),
            ["apiServerArgs", flag],
            `the API server's pod cannot read ${file} unless it is mounted; a patch sets the pod's volumes, so add it there`,
          ),
    ),
    ...warningIf(
      auditOf(cluster) && patches.some((patch) => /extraVolumes(?!\/)/.test(patch)) && !isPatchedIn(AUDIT_FOLDER),
      "audit",
      `a patch sets the API server's volumes; unless it mounts ${AUDIT_FOLDER}, the log is lost when the container restarts`,
    ),
    ...warningIf(
      !["-", ""].includes(log) && !isPatchedIn(log) && !(auditOf(cluster) && isBelow(log, AUDIT_FOLDER)),
      ["apiServerArgs", "audit-log-path"],
      `${log} is inside the API server's container, and is lost when that restarts; use - or patch in extraVolumes`,
    ),
  ];
}
