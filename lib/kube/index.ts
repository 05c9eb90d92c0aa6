import { KubeClient } from "./client";
import type { Kube, Timeouts } from "./types";

export { ApiError } from "./errors";
export type * from "./types";

/** `name` is how messages refer to the cluster. Nothing is sent before the first call. */
export const openKube = (name: string, kubeconfig: string, timeouts?: Timeouts): Kube =>
  new KubeClient(name, kubeconfig, timeouts);

/** For a person or a monitor that waits. An API server whose etcd is down still answers discovery, so reads are cut too. */
export const QUICK: Timeouts = { reachSeconds: 4, readSeconds: 10 };
