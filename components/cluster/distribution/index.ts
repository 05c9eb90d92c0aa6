import { ck8s } from "./ck8s";
import { kubeadm } from "./kubeadm";
import { rke2 } from "./rke2";
import type { Distribution } from "./types";

export type DistributionName = "kubeadm" | "rke2" | "ck8s";

export const DISTRIBUTIONS: Record<DistributionName, Distribution> = { kubeadm, rke2, ck8s };
