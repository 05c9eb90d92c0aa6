import { machineImageTasks } from "../machine-image";
import type { LabProvider } from "../provider";
import { occm, orc } from "./tasks";

export const openstack: LabProvider = {
  tasks: [...machineImageTasks, orc, occm],
  releases: ["openstack-resource-controller", "infrastructure-openstack", "cloud-provider-openstack"],
  adaptCluster: (cluster) => cluster,
};
