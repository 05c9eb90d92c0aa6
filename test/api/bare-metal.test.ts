import fs from "node:fs";
import { withInstantCertificates } from "../../components/cluster-api/instant-certificates";
import { serviceObjects } from "../../components/cluster-api/objects";
import { prepareHosts } from "../../components/cluster/inventory";
import { clusterObjects } from "../../components/cluster/objects";
import { movableIn } from "../../components/management-cluster/holdings";
import { completeMove } from "../../components/management-cluster/move";
import { managementObjects, renderStack } from "../../components/platform/objects";
import { parseStack } from "../../components/platform/parse";
import { labPath } from "../../lab/paths";
import { fromBase64, merge } from "../../lib/data";
import { writeTree } from "../../lib/files";
import { componentOf, idOf } from "../../lib/objects";
import { attempt, run } from "../../lib/process";
import { revealFrom } from "../../lib/secrets";
import { parseYaml } from "../../lib/yaml";
import { until } from "../support/servers";
import { AWKWARD_TEXT, CA, config, everything, upstream } from "../support/stacks";
import { tinyProject } from "../support/tiny-project";
import { ApiServer } from "./api-server";

// The controllers are live here, so every address that they could dial is on the loopback.
const onLoopback = (settings) => JSON.parse(JSON.stringify(settings).replace(/192\.168\.|192\.0\./g, "127.0."));
const changes = merge(everything(), {
  cluster: {
    distribution: "kubeadm",
    version: "v1.34.3",
    endpoint: { interface: "uplink" },
    workers: { storage: { replicas: 2 } },
    capm3: {
      nameInterfaces: true,
      ironic: { interface: "uplink" },
      networks: { storage: { routes: [{ to: "127.8.0.0/16", via: "192.168.30.1" }] } },
      bonds: { bond0: null, uplink: { interfaces: ["eno1", "eno2"] } },
      interfaces: { primary: { device: "uplink" }, storage: { device: "uplink" } },
    },
  },
});
const stackWith = (cluster) => parseStack(onLoopback(config("capm3-rke2", merge(changes, { cluster })))).stack;
const stack = stackWith({});
const reveal = revealFrom({
  a: "user:pass{{word",
  b: "http://user:secret@proxy.example.net:3128",
  bmc: "admin:hunter2",
});
const NAMESPACE = "management";
const [source, target] = [new ApiServer(), new ApiServer()];
const list = (type, server = source) => server.kube.list(type, { namespace: NAMESPACE });
const setStatus = (item, status, server = source) => server.kube.patch(item, { status }, { subresource: "status" });
const secretValue = async (name, key) => fromBase64((await source.kube.get("secret", name, NAMESPACE)).data[key]);
const claimed = async () => (await list("baremetalhosts")).filter(({ spec }) => spec.consumerRef && spec.networkData);
let objects;

beforeAll(async () => {
  objects = managementObjects(await renderStack(stack, upstream, reveal));
  await source.start("the source");
  await source.install(objects, true);
  await source.kube.apply(objects.filter((item) => componentOf(item) === "cluster" || item.kind === "Provider"));

  // The test plays the Bare Metal Operator: each host has been inspected, and is available.
  for (const host of await list("baremetalhosts")) {
    const nics = [host.spec.bootMACAddress, host.spec.bootMACAddress.replace(/^52/, "56")].map((mac, index) => ({
      name: `eno${index + 1}`,
      mac,
    }));
    await setStatus(host, {
      provisioning: { state: "available", ID: host.metadata.name },
      hardware: { nics },
      errorCount: 0,
      errorMessage: "",
      operationalStatus: "OK",
      poweredOn: true,
    });
    const owner = { apiVersion: host.apiVersion, kind: host.kind, name: host.metadata.name, uid: host.metadata.uid };
    await source.kube.apply([
      {
        apiVersion: host.apiVersion,
        kind: "HardwareData",
        metadata: { name: owner.name, namespace: NAMESPACE, ownerReferences: [owner] },
        spec: { hardware: { nics } },
      },
    ]);
  }
  // No control plane ever answers, so the workers are let through and given their user data by hand.
  const [pool] = await list("machinedeployments");
  await source.kube.patch(pool, {
    metadata: { annotations: { "machineset.cluster.x-k8s.io/skip-preflight-checks": "All" } },
  });
  await until("three machines", async () => (await list("machines")).length === 3);
  for (const machine of (await list("machines")).filter(({ metadata }) => metadata.name.includes("storage")))
    await source.kube.patch(machine, { spec: { bootstrap: { dataSecretName: "server-1-bmc" } } });
  await until("CAPM3 to claim three hosts", async () => (await claimed()).length === 3, 240);
});
afterAll(() => Promise.all([source.stop(), target.stop()]));

test("CAPM3 claims for each pool only hosts of that pool, and gives them the image", async () => {
  const hosts = await claimed();
  expect(hosts.map(({ metadata }) => metadata.labels.role).sort()).toEqual(["control-plane", "storage", "storage"]);
  for (const { metadata, spec } of hosts) {
    expect(spec.consumerRef.name).toContain(metadata.labels.role);
    expect(spec.image).toMatchObject({
      url: "https://images.example.net/sles-15.qcow2",
      format: "qcow2",
      checksumType: "sha256",
    });
  }
});

test("it renders each host's bond, VLAN, addresses and name", async () => {
  const addresses = [];
  for (const { spec } of await claimed()) {
    const { links, networks, services } = parseYaml(
      await secretValue(spec.networkData.name, "networkData"),
      "networkData",
    );
    const link = (id) => links.find((item) => item.id === id);
    expect(link("eno2").ethernet_mac_address).toBe(spec.bootMACAddress.replace(/^52/, "56"));
    expect(link("uplink")).toMatchObject({
      type: "bond",
      bond_mode: "802.3ad",
      bond_xmit_hash_policy: "layer2",
      bond_links: ["eno1", "eno2"],
      ethernet_mac_address: spec.bootMACAddress,
    });
    expect(link("uplink.30")).toMatchObject({ type: "vlan", vlan_id: 30, vlan_link: "uplink" });
    expect(networks).toMatchObject([
      {
        link: "uplink",
        ip_address: expect.stringMatching(/^127\.0\.20\.2\d$/),
        netmask: "255.255.255.0",
        routes: [{ network: "0.0.0.0", netmask: "0.0.0.0", gateway: "127.0.20.1" }],
      },
      {
        link: "uplink.30",
        ip_address: expect.stringMatching(/^127\.0\.30\.2\d$/),
        routes: [{ network: "127.8.0.0", netmask: "255.255.0.0", gateway: "127.0.30.1" }],
      },
    ]);
    expect(services).toEqual([{ type: "dns", address: "127.0.2.53" }]);
    expect(parseYaml(await secretValue(spec.metaData.name, "metaData"), "metaData").name).toMatch(/^management-/);
    addresses.push(networks[0].ip_address);
  }
  expect(new Set(addresses).size).toBe(3);
});

test("the devices that cloud-init makes of that are those that Ironic and kube-vip are given", async () => {
  const root = labPath("cloud-init");
  const convert = [
    "import json, sys",
    "from cloudinit.sources.helpers.openstack import convert_net_json",
    "print(json.dumps(convert_net_json(*json.load(sys.stdin))))",
  ].join("\n");
  const { files } = objects.find(({ kind }) => kind === "KubeadmControlPlane").spec.kubeadmConfigSpec;
  const { env } = parseYaml(files.find(({ path }) => path.endsWith("kube-vip.yaml")).content, "kube-vip").spec
    .containers[0];
  const named = [
    env.find(({ name }) => name === "vip_interface").value,
    objects.find(({ kind }) => kind === "Ironic").spec.networking.interface,
  ];
  for (const { spec, status } of await claimed()) {
    const data = parseYaml(await secretValue(spec.networkData.name, "networkData"), "networkData");
    // The image calls the interfaces otherwise than the agent did.
    const known = Object.fromEntries(status.hardware.nics.map(({ mac }, index) => [mac, `eth${index}`]));
    const input = JSON.stringify([data, known]);
    const devices = JSON.parse(await run("chroot", [root, "/usr/bin/python3", "-c", convert], { input })).config.filter(
      ({ name }) => name,
    );
    expect(devices.map(({ name }) => name).sort()).toEqual(["bond0", "bond0.30", "eno1", "eno2"]);
    const holder = devices.find(({ subnets }) => subnets[0]?.address.startsWith("127.0.20."));
    expect(named).toEqual([holder.name, holder.name]);
    expect(holder.bond_interfaces).toEqual(["eno1", "eno2"]);
    expect(devices.find(({ name }) => name === "bond0.30").subnets[0].routes).toMatchObject([{ network: "127.8.0.0" }]);
  }
});

describe("an edit of the stack", () => {
  const timeout = { seconds: 240 };
  const wantedFor = (cluster) => clusterObjects(stackWith(cluster).management, reveal);
  const hostNamed = (name) => source.kube.get("baremetalhosts", name, NAMESPACE);
  const storageHosts = async () => (await claimed()).filter(({ metadata }) => metadata.labels.role === "storage");
  const modes = async () => (await storageHosts()).map(({ spec }) => spec.automatedCleaningMode);
  const giveUserData = async () => {
    for (const machine of await list("machines"))
      if (!machine.spec.bootstrap.dataSecretName && !machine.metadata.deletionTimestamp)
        await source.kube.patch(machine, { spec: { bootstrap: { dataSecretName: "server-1-bmc" } } });
  };
  const awaitTwoWorkers = () =>
    until("two hosts to be claimed", async () => (await giveUserData(), (await storageHosts()).length === 2), 240);

  test("turns cleaning on and off for running machines, through the template that they came from", async () => {
    expect(await modes()).toEqual(["disabled", "disabled"]);
    const before = (await list("machines")).map(idOf);
    const reuse = async () => (await list("metal3machinetemplates")).map(({ spec }) => spec.nodeReuse);
    const next = (keepDisks) => wantedFor({ workers: { storage: { capm3: { keepDisks, mtu: 9000 } } } });
    await prepareHosts(source.kube, await next(false), timeout);
    expect(await modes()).toEqual(["metadata", "metadata"]);
    // The control plane has a data disk too, and its template is listed first.
    expect(await reuse()).toEqual([true, false]);
    await prepareHosts(source.kube, await next(true), timeout);
    expect(await modes()).toEqual(["disabled", "disabled"]);
    expect(await reuse()).toEqual([true, true]);
    expect((await list("machines")).map(idOf)).toEqual(before);
  });

  test("has CAPM3 release a removed host with cleaning on, keep its neighbour's off, and claim the spare", async () => {
    const [gone, kept] = (await storageHosts()).map(({ metadata }) => metadata.name);
    await prepareHosts(source.kube, await wantedFor({ capm3: { hosts: { [gone]: null } } }), timeout);
    await until("the host's release", async () => !(await hostNamed(gone)).spec.consumerRef, 240);
    await awaitTwoWorkers();
    expect((await hostNamed(gone)).spec).toMatchObject({ automatedCleaningMode: "metadata", online: false });
    expect((await storageHosts()).map(({ metadata }) => metadata.name)).toEqual(expect.arrayContaining([kept]));
    expect([(await hostNamed(gone)).spec.consumerRef, await modes()]).toEqual([undefined, ["disabled", "disabled"]]);
    await prepareHosts(source.kube, await wantedFor({}), timeout);
    // Back in the stack, it waits until the pool lacks a host.
    expect((await hostNamed(gone)).metadata.annotations["capm3.metal3.io/unhealthy"]).toBe("coppice.dev/reserve");
    const isSettled = async () =>
      (await movableIn(source.kube, NAMESPACE)).every(({ metadata }) => !metadata.deletionTimestamp);
    await until("the old machine's objects to go", isSettled, 240);
  }, 900_000);

  test("leaves marks that outlast Pulumi's update of a host, as an earlier release's then do", async () => {
    const RECORD = "coppice.dev/wipe-on-removal";
    const wanted = await wantedFor({});
    const hosts = wanted.filter(({ kind }) => kind === "BareMetalHost").slice(0, 2);
    for (const value of [null, "true"])
      await source.kube.patch(
        hosts[0],
        { metadata: { annotations: { [RECORD]: value } } },
        { fieldManager: "kubectl-patch" },
      );
    await prepareHosts(source.kube, wanted, timeout);

    const project = await tinyProject();
    for (const edit of ["created", "updated"]) {
      const annotations = { edit, "pulumi.com/patchFieldManager": "coppice", "pulumi.com/patchForce": "true" };
      const program = `const { apiextensions } = require("@pulumi/kubernetes");
        for (const host of ${JSON.stringify(hosts.map((host) => merge(host, { metadata: { annotations } })))})
          new apiextensions.CustomResource(host.metadata.name, host, { ignoreChanges: ["spec.online"] });`;
      writeTree(project.root, { "index.js": program });
      const env = { KUBECONFIG: source.kube.kubeconfig, PULUMI_K8S_UPSERT_EXISTING_OBJECTS: "true" };
      expect(await project.run("pulumi", ["up", "--yes", "--skip-preview"], env)).toMatchObject({ code: 0 });
    }
    expect((await source.kube.live(hosts)).map(({ metadata }) => metadata.annotations)).toMatchObject(
      Array(2).fill({ edit: "updated", [RECORD]: "true" }),
    );
  });

  test("is refused if a range leaves out an address that the IPAM has given", async () => {
    const wanted = await wantedFor({ capm3: { networks: { primary: { start: "192.168.20.40" } } } });
    await expect(prepareHosts(source.kube, wanted, timeout)).rejects.toThrow("leaves out 127.0.20.2");
    await expect(source.kube.apply(wanted.filter(({ kind }) => kind === "IPPool"))).rejects.toThrow("is in use");
  });
});

test("cloud-init accepts the bootstrap controller's user data, and users' text comes through it unchanged", async () => {
  const { spec } = (await list("machines")).find(({ metadata }) => metadata.name.includes("control-plane"));
  const root = labPath("cloud-init");
  fs.writeFileSync(`${root}/tmp/user-data`, await secretValue(spec.bootstrap.dataSecretName, "value"));
  fs.writeFileSync(
    `${root}/tmp/instance.json`,
    JSON.stringify({ ds: { meta_data: { name: "node-1", uuid: "uuid-1" } } }),
  );
  const cloudInit = (...args) =>
    attempt("chroot", [root, "/usr/bin/cloud-init", ...args, "--instance-data", "/tmp/instance.json"]);

  expect(await cloudInit("schema", "--config-file", "/tmp/user-data")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Valid schema"),
  });
  const userData = parseYaml((await cloudInit("devel", "render", "/tmp/user-data")).stdout, "user data");
  const file = (path) => {
    const { content, encoding } = userData.write_files.find((item) => item.path === path);
    return encoding === "base64" ? fromBase64(content) : content;
  };
  expect(file("/etc/awkward")).toBe(AWKWARD_TEXT);
  expect(file("/etc/plain")).toBe("one\n\n\ttwo: $x 'y'\n");
  expect(file("/etc/empty")).toBe("");
  expect(file("/etc/hidden")).toBe("user:pass{{word");
  expect(file("/etc/pki/trust/anchors/coppice.pem")).toBe(CA);
  expect(file("/etc/coppice/proxy.env")).toContain("HTTPS_PROXY=http://user:secret@proxy.example.net:3128\n");
  expect(userData.runcmd).toContain(`echo ${AWKWARD_TEXT}`);
  expect(file("/run/kubeadm/kubeadm.yaml")).toContain(`value: '{{ "x" }} $y'`);
  expect(file("/run/kubeadm/kubeadm.yaml")).toMatch(/metal3\.io\/uuid=uuid-1[^]*name: 'node-1'/);
});

test("the pivot carries every host and secret with the hosts' status, and never has two Ironics", async () => {
  await source.stopProviders();
  // No garbage collector runs here, and it would have taken the Secrets of a machine that has gone.
  const living = (await list("metal3datas")).map(({ metadata }) => metadata.uid);
  const isOrphan = ({ metadata: { ownerReferences = [] } }) =>
    ownerReferences.some(({ kind, uid }) => kind === "Metal3Data" && !living.includes(uid));
  await source.kube.delete((await list("secrets")).filter(isOrphan));
  await target.start("the target");
  await target.install(objects, false);
  await target.kube.apply(objects.filter((item) => item.kind === "Provider"));
  for (const machine of await list("machines")) await setStatus(machine, { nodeRef: { name: machine.metadata.name } });
  for (const host of await claimed()) await setStatus(host, { provisioning: { state: "provisioned" }, errorCount: 3 });
  const holds = (type) => [
    { type, status: "True", reason: "Test", message: "", lastTransitionTime: new Date().toISOString() },
  ];
  const initialization = { infrastructureProvisioned: true, controlPlaneInitialized: true };
  await setStatus((await list("clusters"))[0], { initialization, conditions: holds("ControlPlaneInitialized") });
  await source.kube.apply(await withInstantCertificates(serviceObjects([stack.management], "kind")));
  const before = {
    hosts: await list("baremetalhosts"),
    secrets: await list("secrets"),
    ids: (await movableIn(source.kube, NAMESPACE)).map(idOf),
  };

  // The test also plays Ironic's operator, cert-manager and the garbage collector.
  let [isMoving, mostIronics] = [true, 0];
  const operators = until(
    "the move to end",
    async () => {
      // The target is read first: an Ironic that is then still in the source has overlapped with it.
      const services = [];
      for (const server of [target, source])
        for (const item of await server.kube.list("ironics,certificates,issuers,configmaps", { namespace: "*" })) {
          services.push(item);
          if (item.metadata.deletionTimestamp) await server.kube.patch(item, { metadata: { finalizers: null } });
          else if (!item.status && item.kind !== "ConfigMap")
            await setStatus(item, { conditions: holds("Ready") }, server);
        }
      mostIronics = Math.max(mostIronics, services.filter(({ kind }) => kind === "Ironic").length);
      return !isMoving;
    },
    500,
  );
  const sides = { source: { kube: source.kube, host: "kind" }, target: { kube: target.kube, host: "management" } };
  await completeMove(
    { direction: "forward", cluster: stack.management, authority: "test", ...sides, timeout: { seconds: 120 } },
    async () => {},
  ).finally(() => (isMoving = false));
  await operators;

  expect(mostIronics).toBe(1);
  expect(await source.kube.list("ironics", { namespace: "*" })).toEqual([]);
  expect((await target.kube.list("ironics", { namespace: "*" }))[0].spec.networking.ipAddress).toBe("127.0.20.6");
  expect(await movableIn(source.kube, NAMESPACE)).toEqual([]);
  expect((await movableIn(target.kube, NAMESPACE)).map(idOf).sort()).toEqual(before.ids.sort());
  const dataOf = (secrets) => secrets.map(({ metadata, data }) => [metadata.name, data]);
  expect(dataOf(await list("secrets", target))).toEqual(dataOf(before.secrets));
  expect(await list("hardwaredata", target)).toHaveLength(6);
  const hosts = await list("baremetalhosts", target);
  expect(hosts.map(({ spec }) => spec)).toEqual(before.hosts.map(({ spec }) => spec));
  const annotation = (name) => hosts.map(({ metadata }) => metadata.annotations[`baremetalhost.metal3.io/${name}`]);
  expect(annotation("status").map((json) => JSON.parse(json).provisioning)).toEqual(
    before.hosts.map(({ status }) => status.provisioning),
  );
  expect(annotation("paused")).toEqual(Array(6).fill(undefined));
});
