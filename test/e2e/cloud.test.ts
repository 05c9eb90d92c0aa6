// The lab's own cloud, with plain servers and no Kubernetes: does it refuse what a real one does?
import { setTimeout as pause } from "node:timers/promises";
import { Session } from "../../lab/openstack/api";
import { SEED, urlOf } from "../../lab/openstack/layout";
import { inventory, removeAllBut, summaryOf } from "../../lab/openstack/project";
import { base64 } from "../../lib/data";
import { attempt, run } from "../../lib/process";
import { waitFor } from "../../lib/progress";

const PATIENCE = { seconds: 180 };
const PORT = 8000;
const SERVE = `systemd-run --unit web python3 -m http.server -d /run ${PORT}`;
const VIRTUAL_IP = "192.168.30.250";

let before, tenant, subnet, group, serverGroup, client, server;

const neutron = (kind, resource) => tenant.create("neutron", `/v2.0/${kind.replaceAll("_", "-")}s`, kind, resource);
const update = (kind, { id }, changes) => tenant.call("PUT", "neutron", `/v2.0/${kind}s/${id}`, { [kind]: changes });
const shell = ({ id }, script) => run("docker", ["exec", id, "sh", "-c", script]);
const podOf = ({ address }) => `100.72.${address.split(".")[3]}.1`;

async function serverRequest(name, rest) {
  const [image] = await tenant.list("glance", `/v2/images?name=${SEED.image}`);
  const flavor = (await tenant.list("nova", "/flavors")).find((item) => item.name === "m1.xlarge");
  return { name, imageRef: image.id, flavorRef: flavor.id, ...rest };
}

async function boot(name) {
  const port = await neutron("port", { network_id: subnet.network_id, security_groups: [group.id] });
  const request = await serverRequest(name, {
    networks: [{ port: port.id }],
    user_data: base64(`#!/bin/sh\n${SERVE}`),
  });
  const body = { server: request, "os:scheduler_hints": { group: serverGroup.id } };
  const { id } = (await tenant.call("POST", "nova", "/servers", body)).server;
  const machine = { id, port, address: port.fixed_ips[0].ip_address };
  await waitFor(name, PATIENCE, async () => ((await connects(machine, "127.0.0.1")) ? [] : ["it does not serve"]));
  await shell(machine, `ip address add ${podOf(machine)}/32 dev lo`);
  return machine;
}

/** From a server, or from the lab itself if there is none. */
async function connects(from, address, source = "") {
  const script = `import socket; socket.create_connection(("${address}", ${PORT}), 3, ("${source}", 0))`;
  const { code } = await (from
    ? attempt("docker", ["exec", from.id, "python3", "-c", script])
    : attempt("timeout", ["3", "bash", "-c", `: </dev/tcp/${address}/${PORT}`]));
  return code === 0;
}

/** The firewall follows Neutron within a moment. */
const settled = (change) => change.then((result) => pause(2000, result));

async function withRule(rule, check) {
  const { id } = await settled(
    neutron("security_group_rule", { security_group_id: group.id, direction: "ingress", ...rule }),
  );
  try {
    await check();
  } finally {
    await settled(tenant.call("DELETE", "neutron", `/v2.0/security-group-rules/${id}`));
  }
}

const tcp = (port, rest) => ({ protocol: "tcp", port_range_min: port, port_range_max: port, ...rest });

beforeAll(async () => {
  before = await inventory();
  tenant = await Session.of("tenant");
  subnet = before.subnets.find(({ name }) => name === SEED.network.name);
  group = await neutron("security_group", { name: "plain" });
  const spread = { name: "plain", policy: "soft-anti-affinity" };
  serverGroup = await tenant.create("nova", "/os-server-groups", "server_group", spread);
  [client, server] = await Promise.all([boot("plain-client"), boot("plain-server")]);
});

afterAll(async () => {
  await removeAllBut(before);
  expect(summaryOf(await inventory())).toEqual(summaryOf(before));
});

test("is not trusted without its private authority", async () => {
  await expect(fetch(urlOf("keystone"))).rejects.toMatchObject({ cause: { code: "UNABLE_TO_VERIFY_LEAF_SIGNATURE" } });
});

test("puts servers in a group with soft anti-affinity", async () => {
  const { server_group: found } = await tenant.call("GET", "nova", `/os-server-groups/${serverGroup.id}`);
  expect(found.members.sort()).toEqual([client.id, server.id].sort());
});

test("refuses servers and volumes past the quota", async () => {
  const request = await serverRequest("many", { networks: "none", min_count: 5 });
  await expect(tenant.create("nova", "/servers", "server", request)).rejects.toThrow(/Quota exceeded for cores/);
  await expect(tenant.create("cinder", "/volumes", "volume", { size: 1001 })).rejects.toThrow(/exceeds allowed/);
});

test("admits a connection only by a rule for its port and its source", async () => {
  const reach = () => Promise.all([connects(client, server.address), connects(undefined, server.address)]);
  expect(await reach()).toEqual([false, false]);
  await withRule(tcp(PORT + 1), async () => expect(await reach()).toEqual([false, false]));
  await withRule(tcp(PORT, { remote_group_id: group.id }), async () => expect(await reach()).toEqual([true, false]));
  await withRule(tcp(PORT, { remote_ip_prefix: `${subnet.gateway_ip}/32` }), async () =>
    expect(await reach()).toEqual([false, true]),
  );
});

test("passes pod traffic under a rule for IP-in-IP, and under no other", async () => {
  const reach = () =>
    Promise.all([
      connects(client, podOf(server), podOf(client)),
      connects(client, podOf(server)),
      connects(client, server.address),
    ]);
  await withRule(tcp(PORT), async () => expect(await reach()).toEqual([false, false, true]));
  await withRule({ protocol: "4", remote_ip_prefix: `${subnet.gateway_ip}/32` }, async () =>
    expect(await reach()).toEqual([false, false, false]),
  );
  await withRule({ protocol: "4", remote_group_id: group.id }, async () =>
    expect(await reach()).toEqual([true, true, false]),
  );
});

test("drops traffic for an address until the port is allowed it, and leads a floating IP to that address", async () => {
  const port = await neutron("port", { network_id: subnet.network_id, fixed_ips: [{ ip_address: VIRTUAL_IP }] });
  const [external] = await tenant.list("neutron", `/v2.0/networks?name=${SEED.external.name}`);
  const floating = (await neutron("floatingip", { floating_network_id: external.id, port_id: port.id }))
    .floating_ip_address;
  await shell(server, `ip address add ${VIRTUAL_IP}/32 dev eth0`);
  const reach = () =>
    Promise.all([
      connects(client, VIRTUAL_IP),
      connects(server, client.address, VIRTUAL_IP),
      ...[undefined, client, server].map((from) => connects(from, floating)),
    ]);
  await withRule(tcp(PORT), async () => {
    expect(await reach()).toEqual([false, false, false, false, false]);
    await settled(update("port", server.port, { allowed_address_pairs: [{ ip_address: VIRTUAL_IP }] }));
    expect(await reach()).toEqual([true, true, true, true, true]);
  });
  // What comes through a floating IP is from no group.
  await withRule(tcp(PORT, { remote_group_id: group.id }), async () =>
    expect(await reach()).toEqual([true, true, false, false, false]),
  );
});

test("takes a member out of a load balancer, and back in, at its monitor's pace", async () => {
  const healthmonitor = { type: "TCP", delay: 4, timeout: 1, max_retries: 3, max_retries_down: 1 };
  const members = [{ address: server.address, protocol_port: PORT }];
  const pool = { name: "web", protocol: "TCP", lb_algorithm: "ROUND_ROBIN", healthmonitor, members };
  const { vip_address: address } = await tenant.create("octavia", "/v2/lbaas/loadbalancers", "loadbalancer", {
    vip_subnet_id: subnet.id,
    listeners: [{ protocol: "TCP", protocol_port: PORT, default_pool: pool }],
  });
  const answers = () =>
    fetch(`http://${address}:${PORT}`, { signal: AbortSignal.timeout(1500) }).then(
      ({ ok }) => ok,
      () => false,
    );
  const untilItAnswers = () =>
    waitFor("the load balancer", PATIENCE, async () => ((await answers()) ? [] : ["no answer"]));
  await withRule(tcp(PORT, { remote_ip_prefix: `${address}/32` }), async () => {
    await untilItAnswers();
    await shell(server, "systemctl stop web");
    await pause(6000);
    await shell(server, SERVE);
    const started = Date.now();
    await untilItAnswers();
    // Three good checks lie two delays apart.
    expect(Date.now() - started).toBeGreaterThan(8000);
  });
});
