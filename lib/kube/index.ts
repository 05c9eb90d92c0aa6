import { KubeClient } from "./client";
import type { Kube } from "./types";

export { ApiError } from "./errors";
export type * from "./types";

/** `name` is how messages refer to the cluster. Nothing is sent before the first call. */
export const openKube = (name: string, kubeconfig: string): Kube => new KubeClient(name, kubeconfig);
