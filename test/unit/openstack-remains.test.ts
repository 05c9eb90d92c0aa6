import { Cloud } from "../../components/cluster/infrastructure/capo/api";
import { sweepRemains } from "../../components/cluster/infrastructure/capo/remains";
import { namesOf } from "../../components/cluster/infrastructure/capo/site";
import { openStackStandIn } from "../support/openstack";

jest.mock("../../lib/progress", () => ({ ...jest.requireActual("../../lib/progress"), log: () => {} }));

const names = namesOf("prod");
const ALLOCATED = "Created by cluster-api-provider-openstack cluster prod-prod";
let cloud;

beforeAll(async () => (cloud = await openStackStandIn()));
afterAll(() => cloud.stop());

async function deletedFrom(project, ownAddress?) {
  Object.assign(cloud.reset().project, project);
  const site = { cluster: "prod", cloudsYaml: cloud.cloudsYaml(), cloud: "openstack", proxy: {}, ca: cloud.ca };
  await sweepRemains(await Cloud.open(site), "prod", ownAddress);
  return cloud.writes.map(([method, path]) => `${method} ${path}`);
}

test.each([
  ["that CAPO allocated goes with it", ALLOCATED, undefined, ["DELETE floatingips/f"]],
  ["that the stack names stays", ALLOCATED, "203.0.113.10", []],
  ["of the tenant's stays", "", undefined, []],
])("a lost cluster's API load balancer is deleted, and a floating IP %s", async (_, description, own, more) => {
  const balancer = (id, name) => ({ id, name, vip_port_id: `${id}-port`, provisioning_status: "ACTIVE" });
  const project = {
    loadbalancers: [balancer("api", names.loadBalancer), balancer("web", `${names.servicePrefix}default_web`)],
    floatingips: [{ id: "f", floating_ip_address: "203.0.113.10", port_id: "api-port", description }],
  };
  expect(await deletedFrom(project, own)).toEqual([...more, "DELETE loadbalancers/api"]);
});

test("only the ports that its servers left are deleted", async () => {
  const port = (id, name, device, group) => ({ id, name, device_id: device, security_groups: [group] });
  const project = {
    security_groups: [
      { id: "ours", name: names.securityGroups[0] },
      { id: "theirs", name: namesOf("prod-eu").securityGroups[0] },
    ],
    ports: [
      port("left", "prod-control-plane-abcde-0", "", "ours"),
      port("bound", "prod-control-plane-fghij-0", "server", "ours"),
      port("virtual-ip", names.port, "", "ours"),
      port("neighbour", "prod-eu-control-plane-abcde-0", "", "theirs"),
      port("users", "database", "", "ours"),
    ],
  };
  expect(await deletedFrom(project)).toEqual(["DELETE ports/left"]);
});
