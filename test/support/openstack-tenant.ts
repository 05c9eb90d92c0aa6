// The shipped OpenStack stacks, as tenants of the stand-in. A suite that imports this starts each test with an empty project.
import { INFRASTRUCTURES } from "../../components/cluster/infrastructure";
import { tenantOf } from "../../components/cluster/tenancy";
import { merge } from "../../lib/data";
import { revealFrom } from "../../lib/secrets";
import { openStackStandIn } from "./openstack";
import { stackOf } from "./stacks";

export const { lifecycle } = INFRASTRUCTURES.capo;
export const VIP = "capo-rke2";
export const NETWORK = "k8s-clusterapi-cluster-management-management";
export let cloud;

beforeAll(async () => (cloud = await openStackStandIn()));
beforeEach(() => cloud.reset());
afterAll(() => cloud.stop());

export const clusterOf = (changes = {}, name = "capo-kubeadm") =>
  stackOf(name, { cluster: merge({ capo: { ca: cloud.ca } }, changes) }).management;
export const tenant = (changes, name) =>
  tenantOf(clusterOf(changes, name), revealFrom({ openstack: cloud.cloudsYaml() }));

/** Puts the shipped kubeadm stack's five machines in the project. */
export function running() {
  const server = (pool, vcpus) => (suffix) => ({ name: `management-${pool}-${suffix}`, flavor: { vcpus, ram: 1 } });
  cloud.project.networks.push({ id: "own", name: NETWORK, subnets: ["own-subnet"] });
  cloud.project.servers = [
    ...["aaaaa", "bbbbb", "ccccc"].map(server("control-plane", 4)),
    ...["xxxxx-aaaaa", "xxxxx-bbbbb"].map(server("default", 8)),
  ];
  return { deployed: [{ name: "management" }] };
}
