import { isData } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";

/** SOPS keeps its metadata beside what it encrypts. */
export const isEncrypted = (item: KubeObject): boolean => isData(item.sops);
