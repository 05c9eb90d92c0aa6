// A cluster's life on the lab's OpenStack, with a plain tenant's rights.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Session } from "../../lab/openstack/api";
import { SEED } from "../../lab/openstack/layout";
import { deleteImages, inventory } from "../../lab/openstack/project";
import { fromBase64, merge } from "../../lib/data";
import { PACKAGE_ROOT } from "../../lib/files";
import { openKube } from "../../lib/kube";
import { object } from "../../lib/objects";
import { run } from "../../lib/process";
import { until } from "../support/servers";
import { killed, killedInMove } from "./killing";
import {
  API_IP,
  before,
  CLUSTER,
  EDGE_IP,
  expectProjectAsBefore,
  gained,
  onVirtualIp,
  OTHER_IP,
  stackOf,
  using,
} from "./project";
import { isTrue, LOG, machineNames } from "./stack";

const ids = (items) => items.map(({ id }) => id);
const names = (items) => items.map(({ name }) => name).sort();

describe("behind Octavia, on a network of its own", () => {
  const settings = {
    endpoint: { type: "loadBalancer", floatingIp: API_IP },
    workers: { default: { replicas: 1 } },
    capo: {
      network: { subnet: "192.168.10.0/24", dnsServers: ["192.168.10.1"] },
      rootVolume: { sizeGiB: 20, type: SEED.volumeType },
      keyPair: SEED.keyPair,
      serverGroup: { policy: "soft-anti-affinity" },
      loadBalancerProvider: "ovn",
    },
  };
  const stack = stackOf("os", settings);
  const second = stackOf("second", merge(settings, { name: "os", endpoint: { floatingIp: OTHER_IP } }));
  const rolled = {
    cluster: { workers: { default: { capo: { flavor: "m1.large", serverGroup: { policy: "soft-affinity" } } } } },
  };
  const edge = merge(merge(CLUSTER, onVirtualIp("192.168.30.241", EDGE_IP)), { capo: { serviceLoadBalancers: true } });
  const withEdge = { ...rolled, workloadClusters: { edge } };
  using(stack, second);

  test("doctor and up name every problem of a stack at once, and create nothing", async () => {
    const capo = { image: { name: "typo" }, keyPair: "nobody", flavor: "m1.xlarge", loadBalancerProvider: "f5" };
    const wrong = {
      cluster: { capo, endpoint: { floatingIp: "203.0.113.99" }, workers: { default: { replicas: 7 } } },
    };
    const up = await stack.tryUp(wrong);
    for (const { code, output } of [up, await stack.tryCoppice("doctor")]) {
      expect(code).not.toBe(0);
      for (const text of [
        "no image typo",
        "no key pair nobody",
        "no Octavia provider f5",
        "203.0.113.99 is not allocated",
        "48 cores left, and this update needs 64",
      ])
        expect(output).toContain(text);
    }
    expect((await stack.resources()).filter(({ type }) => !type.startsWith("pulumi:"))).toEqual([]);
    await stack.configure();
    expect((await stack.tryCoppice("doctor")).output).toMatch(/ok +capo: [^]*ok +the name os: is free/);
    await expectProjectAsBefore();
  });

  test("up is killed during provisioning and during the move, and a rerun leaves nothing extra", async () => {
    let first;
    await stack.configure();
    await killed(stack, "up", async () => ([first] = (await inventory()).servers).length > 0);
    await killedInMove(stack, "up", "Creating ", 12);
    await stack.up();

    const kube = await stack.kube();
    const machines = await machineNames(kube, "os");
    const now = await inventory();
    expect(isTrue(await kube.get("cluster", "os", "os"), "Available")).toBe(true);
    expect([machines.length, names(now.servers), await stack.hasKind()]).toEqual([2, machines, false]);
    expect(ids(now.servers)).toContain(first.id);
    expect(names(now.volumes)).toEqual(machines.map((name) => `${name}-root`));
    expect(
      now.serverGroups
        .map(({ members }) => members)
        .flat()
        .sort(),
    ).toEqual(ids(now.servers));
    expect([now.serverGroups.length, now.loadBalancers.length]).toEqual([2, 1]);
    const ports = now.ports.filter(
      ({ id, device_owner: owner }) => !ids(before.ports).includes(id) && !owner.startsWith("network:"),
    );
    expect(names(ports)).toEqual([`octavia-lb-${now.loadBalancers[0].id}`, ...machines.map((name) => `${name}-0`)]);

    const { data } = await kube.get("secret", "cloud-config", "kube-system");
    expect(fromBase64(data["cloud.conf"])).toContain(
      `floating-network-id = ${before.floatingIps[0].floating_network_id}\n`,
    );
  });

  test("a preview has no change", async () => {
    await stack.expectAtRest();
  });

  test("a second stack of the same name is refused, and its destroy leaves the first healthy", async () => {
    const held = await gained();
    const { code, output } = await second.tryUp();
    expect(code).not.toBe(0);
    expect(output).toMatch(/A cluster named os already exists \(the network k8s-clusterapi-cluster-os-os exists/);
    await second.destroy();
    expect([await gained(), await second.hasKind(), await second.resources()]).toEqual([held, false, []]);
    expect(await stack.coppice("status")).toMatch(/self-managed[^]*Healthy/);
  });

  test("a rollout equals its plan, and takes the old machine's volume and group with it", async () => {
    const old = (await inventory()).servers;
    await stack.configure(rolled);
    const plan = JSON.parse(await stack.coppice("plan", "--format", "json"));
    expect(plan.replacements).toMatchObject([
      { pool: "default", machines: 1, data: expect.stringContaining("(root) are deleted") },
    ]);
    await stack.up(rolled);
    const { servers, volumes, serverGroups } = await inventory();
    expect(names(old.filter(({ id }) => !ids(servers).includes(id)))).toEqual([expect.stringMatching(/^os-default-/)]);
    expect([servers.length, names(volumes)]).toEqual([2, names(servers).map((name) => `${name}-root`)]);
    expect(names(serverGroups)).toEqual([
      "coppice_os_control-plane_soft-anti-affinity",
      "coppice_os_default_soft-affinity",
    ]);
  });

  test("a workload cluster is refused while its name is taken, and then comes up behind the tenant's floating IP", async () => {
    const tenant = await Session.of("tenant");
    const name = "k8s-cluster-edge-edge-secgroup-worker";
    const { id } = await tenant.create("neutron", "/v2.0/security-groups", "security_group", { name });
    const held = await gained();
    expect((await stack.tryUp(withEdge)).output).toContain(`the security group ${name} exists`);
    expect(await gained()).toEqual(held);
    await tenant.call("DELETE", "neutron", `/v2.0/security-groups/${id}`);

    await stack.up(withEdge);
    const kube = await stack.kube("edge");
    expect(fs.readFileSync(kube.kubeconfig, "utf8")).toContain(`https://${EDGE_IP}:6443`);
    expect((await kube.list("nodes")).map((node) => isTrue(node, "Ready"))).toEqual([true]);
  });

  test("destroy, with Services' load balancers present and the image deleted, leaves only the user's volume", async () => {
    const [own, workload] = [await stack.kube(), await stack.kube("edge")];
    const metadata = { name: "web", namespace: "default" };
    for (const kube of [own, workload]) {
      await kube.kubectl(["label", "nodes", "--all", "node.kubernetes.io/exclude-from-external-load-balancers-"]);
      await kube.apply([object("v1", "Service", metadata, { spec: { type: "LoadBalancer", ports: [{ port: 80 }] } })]);
    }
    for (const kube of [own, workload])
      await until("an address", async () => (await kube.get("service", "web", "default")).status.loadBalancer.ingress);
    const balancers = (await inventory()).loadBalancers.filter(({ name }) => name.startsWith("kube_service_"));
    expect(balancers.map(({ name, provider }) => `${name} ${provider}`).sort()).toEqual([
      "kube_service_edge_default_web amphora",
      "kube_service_os_default_web ovn",
    ]);
    // Here nothing in the cluster will remove the load balancer.
    await own.kubectl(
      [
        "delete",
        "daemonset",
        "openstack-cloud-controller-manager",
        "--namespace",
        "kube-system",
        "--cascade=foreground",
      ],
      { timeoutSeconds: 120 },
    );
    await own.patch(object("v1", "Service", metadata), { metadata: { finalizers: null } });

    const tenant = await Session.of("tenant");
    const volume = await tenant.create("cinder", "/volumes", "volume", { name: "data", size: 1 });
    const csi = { driver: "cinder.csi.openstack.org", volumeHandle: volume.id };
    const spec = { capacity: { storage: "1Gi" }, accessModes: ["ReadWriteOnce"], csi };
    await workload.apply([object("v1", "PersistentVolume", { name: "data" }, { spec })]);
    const list = path.join(PACKAGE_ROOT, ".coppice", "volumes-of-edge.txt");
    fs.rmSync(list, { force: true });
    await deleteImages();

    await stack.destroy({ COPPICE_TIMEOUT: "8m" });
    expect([await gained(), await stack.hasKind()]).toEqual([[`volumes data ${volume.id}`], false]);
    expect(fs.readFileSync(list, "utf8")).toContain(volume.id);
    await tenant.call("DELETE", "cinder", `/volumes/${volume.id}`);
    await until("the volume to go", async () => (await gained()).length === 0);
    await expectProjectAsBefore();
  });
});

describe("with a virtual IP on an existing network", () => {
  // The taint puts the webhooks on the worker, so that the API server needs the pod network between nodes.
  const stack = stackOf("vip", {
    ...onVirtualIp("192.168.30.240", API_IP),
    controlPlane: {
      taints: [{ key: "example.net/reserved", effect: "NoSchedule" }],
      capo: { serverGroup: { policy: "soft-anti-affinity" } },
    },
    workers: { default: { replicas: 1, capo: { serverGroup: { policy: "soft-anti-affinity" } } } },
  });
  const RULES = "/spec/managedSecurityGroups/allNodesSecurityGroupRules";
  using(stack);

  test("the cluster does not come up without the rule for IP-in-IP", async () => {
    const patches = [{ target: { kind: "OpenStackCluster" }, patch: [{ op: "remove", path: `${RULES}/1` }] }];
    const start = fs.statSync(LOG).size;
    const printed = () => fs.readFileSync(LOG).subarray(start).toString();
    await stack.configure({ cluster: { patches } });
    // The webhook's pod is ready by then, and with the rule it would answer within seconds.
    const hasFailed = () => /waiting for the webhook .*failed calling webhook/.test(printed());
    await killed(stack, "up", () => hasFailed() && pause(30_000, true));
    expect(printed()).toMatch(/Deployment vip\/cert-manager\/cert-manager-webhook created/);
    expect(printed()).not.toMatch(/webhooks\/cert-manager created/);
  });

  test("with the rule back it does, behind the tenant's floating IP", async () => {
    const kind = openKube("kind", await run("kind", ["get", "kubeconfig", "--name", stack.kindName]));
    const value = {
      name: "calico-ipip",
      direction: "ingress",
      etherType: "IPv4",
      protocol: "4",
      remoteManagedGroups: ["controlplane", "worker"],
    };
    const patch = JSON.stringify([{ op: "add", path: `${RULES}/-`, value }]);
    const args = ["patch", "openstackcluster", "vip", "--namespace", "vip", "--type=json", "--patch", patch];
    await until("CAPO to take the rule", () => kind.kubectl(args));
    await stack.up();
    expect(await stack.coppice("status")).toMatch(/self-managed[^]*Healthy/);
    const { ports, floatingIps: addresses } = await inventory();
    const attached = addresses.find((item) => item.floating_ip_address === API_IP);
    expect(ids(ports.filter(({ name }) => name === "vip-api"))).toEqual([attached.port_id]);
    await stack.expectAtRest();
  });

  test("its control plane grows to three, on the same endpoint and in one server group", async () => {
    const old = ids((await inventory()).servers);
    await stack.up({ cluster: { controlPlane: { replicas: 3 } } });
    const { servers, serverGroups } = await inventory();
    expect([servers.length, ids(servers)]).toEqual([4, expect.arrayContaining(old)]);
    expect(serverGroups.map(({ members }) => members.length).sort()).toEqual([1, 3]);
    await stack.expectAtRest();
  });

  test("destroy leaves the project as it was, with the floating IP still the tenant's", async () => {
    await stack.destroy({ COPPICE_TIMEOUT: "8m" });
    await expectProjectAsBefore();
  });
});
