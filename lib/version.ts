import { z } from "zod";
import { KUBERNETES_MINORS } from "./releases";

const EXAMPLE = "a full version such as v1.34.3";

/** `1.34.3`, `v1.34.3` or `v1.34.3+rke2r3`, always with its `v`. */
export const kubernetesVersion = z
  .string({
    error: ({ input }) => `must be ${EXAMPLE}${typeof input === "number" ? "; YAML reads two parts as a number" : ""}`,
  })
  .trim()
  .regex(/^v?1\.(0|[1-9]\d*)\.(0|[1-9]\d*)(\+rke2r[1-9]\d*)?$/, `must be ${EXAMPLE}`)
  .transform((version) => version.replace(/^v?/, "v"));

const numbersOf = (version: string): number[] => version.replace("+rke2r", ".").slice(1).split(".").map(Number);

export const minorOf = (version: string): number => numbersOf(version)[1] ?? 0;

/** Negative when `a` is older than `b`. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [numbersOf(a), numbersOf(b)];
  return [0, 1, 2, 3].map((part) => (left[part] ?? 0) - (right[part] ?? 0)).find((gap) => gap !== 0) ?? 0;
}

/** The Kubernetes version without a distribution's build suffix. */
export const withoutBuild = (version: string): string => version.replace(/\+.*/, "");

export const SUPPORTED_MINORS = Object.keys(KUBERNETES_MINORS).map((minor) => `1.${minor}`);
