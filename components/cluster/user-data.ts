import { type Problem, problemIf, warningIf } from "../../lib/schema";
import { type Cluster, type Pool, sourceOf } from "../model/cluster";
import type { NodeSetup } from "../model/node";

/** User data is kept in a Secret on every infrastructure. */
const MAX_SECRET_BYTES = 1024 * 1024;
/** The least that a provider adds: its own configuration and, on the control plane, the cluster's CAs and keys. */
const PROVIDER_BYTES = { controlPlane: 11_000, worker: 600 };
const MARGIN_BYTES = 4000;
/** The providers indent each line of a file. */
const INDENT = 6;

const bytesOf = (texts: readonly string[]): number => texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);

function fileBytes({ files, secretFiles }: NodeSetup): { path: string; bytes: number }[] {
  return files.map(({ path, content, contentFrom }) => {
    const text = content ?? secretFiles[contentFrom?.secret.key ?? ""] ?? "";
    return { path, bytes: bytesOf([text]) + INDENT * text.split("\n").length };
  });
}

/** Checks a lower bound of the size of a pool's user data. The secrets in it are not known here. */
export function checkUserData(cluster: Cluster, pool: Pool, setup: NodeSetup): Problem[] {
  const { infrastructure, patches } = cluster.settings;
  const { maxUserDataBytes: limit = MAX_SECRET_BYTES } = cluster.infrastructure;
  const files = fileBytes(setup).toSorted((a, b) => b.bytes - a.bytes);
  const bytes =
    PROVIDER_BYTES[pool.isControlPlane ? "controlPlane" : "worker"] +
    files.reduce((sum, file) => sum + file.bytes, 0) +
    bytesOf([
      ...setup.pre,
      ...setup.post,
      ...setup.labels,
      ...Object.values(setup.kubeletArgs),
      ...(setup.users?.keys ?? []),
    ]);
  if (bytes <= limit - MARGIN_BYTES) return [];
  const isCompressed = patches.some(({ patch }) => patch?.includes("gzipUserData"));
  const largest = files[0] ? `; its largest file is ${files[0].path}, with ${files[0].bytes}` : "";
  return (bytes > limit && !isCompressed ? problemIf : warningIf)(
    true,
    sourceOf(cluster, pool, "files"),
    `the user data of the pool ${pool.name} has at least ${bytes} bytes, and ${infrastructure} takes ${limit}${largest}. Put large files in the image, or download them in preCommands`,
  );
}
