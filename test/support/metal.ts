import { parseStack } from "../../components/platform/parse";
import { config } from "./stacks";

export const METAL = "capm3-kubeadm";

/** The entry of the shipped stacks' nth server. */
export const server = (n, role, more = {}) => ({
  bootMac: `52:54:00:00:00:0${n}`,
  bmc: { address: `redfish-virtualmedia://192.0.2.1${n}/redfish/v1/Systems/1` },
  labels: { role },
  ...more,
});

export const hosts = (changes) => ({ capm3: { hosts: changes } });

export const storage = (changes) => ({ workers: { storage: changes } });

export const warningsOf = (cluster, name = METAL) => parseStack(config(name, { cluster })).warnings.join("\n");
