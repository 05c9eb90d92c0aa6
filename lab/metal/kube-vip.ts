import { IMAGES } from "../../lib/releases";
import { goTask } from "../binaries";
import { manager } from "../catalogue";
import { imagesTask } from "../images";
import type { Task } from "../tasks";

/** Stand-ins for the two programs that hold a floating address. */
export const floatingAddresses = goTask("vip", 2, { "kube-vip": "./kube-vip", keepalived: "./keepalived" });

export const kubeVipTasks: Task[] = [
  floatingAddresses,
  imagesTask("kube-vip", [floatingAddresses], [manager(IMAGES.kubeVip, "kube-vip", { user: 0 })]),
];
