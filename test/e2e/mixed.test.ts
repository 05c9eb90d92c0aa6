// A management cluster on Docker, with a workload cluster on the lab's OpenStack.
import { inventory } from "../../lab/openstack/project";
import { merge } from "../../lib/data";
import { object } from "../../lib/objects";
import { retry } from "../../lib/progress";
import { LONGHORN } from "../support/annotations";
import { until } from "../support/servers";
import { CLUSTER, EDGE_IP, expectProjectAsBefore, using } from "./project";
import { startS3 } from "./s3";
import { isTrue, machineNames, TestStack } from "./stack";

const [HUB, EDGE] = ["mixed", "far"];
const stack = new TestStack(HUB, { secrets: { openstack: { env: "OS_CLOUDS_YAML" } } });
let s3, edge, hubMachines;
using(stack);

const withEdge = (changes = {}) => ({ workloadClusters: { [EDGE]: merge(edge, changes) } });
const three = { controlPlane: { replicas: 3 } };
const servers = async () => (await inventory()).servers.map(({ name }) => name).sort();
const nodes = async () => (await stack.kube(EDGE)).list("nodes");

beforeAll(async () => {
  s3 = await startS3();
  Object.assign(stack.env, s3.env);
  stack.base = merge(stack.base, { secrets: s3.settings.secrets });
  edge = merge(CLUSTER, {
    endpoint: { type: "loadBalancer", floatingIp: EDGE_IP },
    capo: { network: { subnet: "192.168.10.0/24", dnsServers: ["192.168.10.1"] } },
    workers: { default: { replicas: 1, nodeAnnotations: LONGHORN } },
    backup: s3.settings.cluster.backup,
  });
  if (!stack.exists()) await stack.up();
  hubMachines = await machineNames(await stack.kube(), HUB);
});
afterAll(() => s3.stop());

test("a running management cluster gains a provider, and a workload cluster on it", async () => {
  await stack.up(withEdge());
  expect((await nodes()).map((node) => isTrue(node, "Ready"))).toEqual([true, true]);
  expect(await servers()).toEqual(await machineNames(await stack.kube(), EDGE));
  await stack.expectAtRest();
});

test("the workload cluster has its own annotations and backups, and the management cluster neither", async () => {
  const worker = async () => (await nodes()).find(({ metadata }) => metadata.name.includes("-default-"));
  await until("the annotations", async () => Object.keys(LONGHORN)[0] in (await worker()).metadata.annotations, 60);
  expect((await worker()).metadata.annotations).toMatchObject(LONGHORN);
  expect(await stack.coppice("backup verify", "--all", "--restore")).toMatch(/^far_.* It restores, and holds 2 Nodes/m);
  const hub = await stack.kube();
  expect([await hub.get("namespace", "kyverno"), await hub.list("cronjobs", { namespace: "*" })]).toEqual([
    undefined,
    [],
  ]);
});

test("the mirror's list has every image that a pod runs", async () => {
  expect(await stack.unlistedImages(HUB, EDGE)).toEqual([]);
});

test("a Service's load balancer carries traffic to a pod", async () => {
  const kube = await stack.kube(EDGE);
  const metadata = { name: "dns-metrics", namespace: "kube-system" };
  const spec = { type: "LoadBalancer", selector: { "k8s-app": "kube-dns" }, ports: [{ port: 80, targetPort: 9153 }] };
  await kube.apply([object("v1", "Service", metadata, { spec })]);
  await until("CoreDNS to answer", async () => {
    const [{ ip }] = (await kube.get("service", metadata.name, metadata.namespace)).status.loadBalancer.ingress;
    const response = await fetch(`http://${ip}/metrics`, { signal: AbortSignal.timeout(5000) });
    return (await response.text()).includes("coredns_build_info");
  });
});

test("the control plane grows to three, and a machine whose certificates run out is replaced without an update", async () => {
  await stack.up(withEdge(three));
  const [hub, before] = [await stack.kube(), await servers()];
  const machines = () => hub.list("machines.cluster.x-k8s.io", { namespace: EDGE });
  const [old] = (await machines()).filter(({ metadata }) => !metadata.name.includes("-default-"));
  const tomorrow = new Date(Date.now() + 86_400_000).toISOString().replace(/\.\d+/, "");
  await hub.patch(old, { metadata: { annotations: { "machine.cluster.x-k8s.io/certificates-expiry": tomorrow } } });
  await until("the machine to go", async () => !(await machineNames(hub, EDGE)).includes(old.metadata.name), 900);
  await until("the others to be available", async () => (await machines()).every((item) => isTrue(item, "Available")));

  const after = await servers();
  expect([before.length, after.length, before.filter((name) => !after.includes(name))]).toEqual([
    4,
    4,
    [old.metadata.name],
  ]);
  // No update has waited for this rollout: the drained pods and the control plane's conditions lag behind the Machines.
  await retry("a healthy status", { seconds: 300 }, async () =>
    expect(await stack.coppice("status", "--cluster", EDGE)).toContain("Healthy"),
  );
  await stack.expectAtRest();
});

test("removing it with up leaves the project as it was, and the management cluster's machines", async () => {
  await stack.up({}, { COPPICE_TIMEOUT: "8m" });
  await expectProjectAsBefore();
  expect(await machineNames(await stack.kube(), HUB)).toEqual(hubMachines);
  await stack.expectAtRest();
});
