import { required } from "../../../lib/errors";
import type { KubeObject } from "../../../lib/objects";
import type { Distribution } from "../../model/distribution";
import { ck8s } from "./ck8s";
import { kubeadm } from "./kubeadm";
import { rke2 } from "./rke2";

/** The first is the default. */
export const DISTRIBUTIONS: Readonly<Record<string, Distribution>> = { kubeadm, rke2, ck8s };

export const distributionNamed = (name: string): Distribution =>
  required(DISTRIBUTIONS[name], `The distribution ${name}`);

/** The distribution that one cluster's objects are for. */
export const distributionOf = (objects: readonly KubeObject[]): Distribution | undefined =>
  Object.values(DISTRIBUTIONS).find(({ controlPlaneKind }) => objects.some(({ kind }) => kind === controlPlaneKind));
