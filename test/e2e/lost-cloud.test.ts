// A management cluster on the lab's OpenStack loses its servers.
import { Session } from "../../lab/openstack/api";
import { inventory } from "../../lab/openstack/project";
import { merge } from "../../lib/data";
import { until } from "../support/servers";
import { killedAt } from "./killing";
import { API_IP, CLUSTER, EDGE_IP, expectProjectAsBefore, onVirtualIp, stackOf, using } from "./project";
import { startS3 } from "./s3";

const stack = stackOf("lost", {
  endpoint: { type: "loadBalancer", floatingIp: API_IP },
  capo: {
    network: { subnet: "192.168.10.0/24", dnsServers: ["192.168.10.1"] },
    serverGroup: { policy: "soft-anti-affinity" },
    loadBalancerProvider: "ovn",
  },
});
const withWorkers = (replicas) => ({
  workloadClusters: {
    edge: { ...merge(CLUSTER, onVirtualIp("192.168.30.241", EDGE_IP)), workers: { default: { replicas } } },
  },
});
let s3;
using(stack);

const serversOf = async (cluster) => (await inventory()).servers.filter(({ name }) => name.startsWith(`${cluster}-`));
const idsOf = async (cluster) => (await serversOf(cluster)).map(({ id }) => id).sort();
const endpoint = () => stack.pulumi(["stack", "output", "endpoint"]);

async function loseServers() {
  const tenant = await Session.of("tenant");
  for (const id of await idsOf("lost")) await tenant.call("DELETE", "nova", `/servers/${id}`);
  await until("the servers to go", async () => (await serversOf("lost")).length === 0);
}

beforeAll(async () => {
  s3 = await startS3();
  Object.assign(stack.env, s3.env);
  stack.base = merge(stack.base, s3.settings);
});
afterAll(() => s3.stop());

test("recover starts over once its new server is lost too, and keeps the endpoint and the workload cluster's servers", async () => {
  await stack.up(withWorkers(0));
  await stack.backUp();
  const [edge, address] = [await idsOf("edge"), await endpoint()];
  await loseServers();
  await killedAt(stack, "Preparing the restored data", "recover", "--yes");
  await stack.lose(stack.kindName);
  expect(await stack.tryCoppice("recover", "--yes")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("lost still answers"),
  });
  await loseServers();

  await stack.coppice("recover", "--yes");
  expect([await idsOf("edge"), await endpoint(), (await idsOf("lost")).length]).toEqual([edge, address, 1]);
  await stack.expectAtRest();
});

test("the workload cluster can then be scaled", async () => {
  const edge = await idsOf("edge");
  await stack.up(withWorkers(1));
  expect(await idsOf("edge")).toEqual(expect.arrayContaining(edge));
  expect(await (await stack.kube("edge")).list("nodes")).toHaveLength(2);
});

test("destroy leaves the project as it was before the first cluster", async () => {
  await stack.destroy();
  await expectProjectAsBefore();
});
