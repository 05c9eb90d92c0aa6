import type { KubeObject } from "../../lib/objects";

/** Flux's own annotation would not do: a state from an earlier Coppice can have that on an object that it deletes. */
export const RETAIN_ANNOTATION = "coppice.dev/retain";

/** Whether an object stays in the cluster when it leaves `flux.directory`. */
export const outlivesDirectory = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.[RETAIN_ANNOTATION] === "true";
