import { goTask } from "../binaries";

export const orc = goTask("orc", 2, { orc: "github.com/k-orc/openstack-resource-controller/v2/cmd/manager" });
export const occm = goTask("occm", 4, {
  occm: "k8s.io/cloud-provider-openstack/cmd/openstack-cloud-controller-manager",
});
