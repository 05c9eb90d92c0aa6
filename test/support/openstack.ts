import https from "node:https";
import { selfSigned } from "../../lib/certificates";

const PATHS = {
  "compute/servers/detail": "servers",
  "compute/flavors/detail": "flavors",
  "compute/os-keypairs": "keypairs",
  "compute/os-server-groups": "server_groups",
  "compute/os-availability-zone": "availabilityZoneInfo",
  "image/v2/images": "images",
  "volumev3/types": "volume_types",
  "network/v2.0/networks": "networks",
  "network/v2.0/subnets": "subnets",
  "network/v2.0/routers": "routers",
  "network/v2.0/ports": "ports",
  "network/v2.0/security-groups": "security_groups",
  "network/v2.0/floatingips": "floatingips",
  "load-balancer/v2.0/lbaas/loadbalancers": "loadbalancers",
  "load-balancer/v2.0/lbaas/providers": "providers",
};

/** A project that has what the shipped stacks name, and no cluster. */
const emptyProject = () => ({
  ...Object.fromEntries(Object.values(PATHS).map((key) => [key, []])),
  services: ["compute", "image", "volumev3", "network", "load-balancer"],
  roles: ["member"],
  flavors: [
    { id: "1", name: "m1.large", vcpus: 4, ram: 8192, disk: 80 },
    { id: "2", name: "m1.xlarge", vcpus: 8, ram: 16384, disk: 160 },
  ],
  images: ["ubuntu-2404-kube-v1.34.3", "sles-15"].map((name) => ({ name, status: "active", min_disk: 20, min_ram: 0 })),
  keypairs: [{ keypair: { name: "ops" } }],
  availabilityZoneInfo: [{ zoneName: "nova", zoneState: { available: true } }],
  volume_types: [{ id: "t", name: "ssd" }],
  networks: [
    { id: "public-id", name: "public", "router:external": true, subnets: [] },
    { id: "mgmt-id", name: "mgmt", "router:external": false, subnets: ["mgmt-subnet"] },
  ],
  subnets: [{ id: "mgmt-subnet", network_id: "mgmt-id", cidr: "192.168.10.0/24", gateway_ip: "192.168.10.1" }],
  floatingips: [
    { id: "f", floating_ip_address: "203.0.113.10", floating_network_id: "public-id", port_id: null, description: "" },
  ],
  providers: [{ name: "amphora" }],
  members: [],
  limits: { maxTotalInstances: -1 },
});

/** A stand-in for OpenStack's APIs, on loopback and under a private authority. Tests edit its `project`. */
export async function openStackStandIn() {
  const pair = await selfSigned([], ["127.0.0.1"], 1);
  const cloud = { ca: pair.certificate, reset: () => Object.assign(cloud, { project: emptyProject(), writes: [] }) };

  function answer(method, { pathname, searchParams }, body) {
    const { project } = cloud;
    const path = pathname.slice(1);
    if (path === "v3/auth/tokens") {
      cloud.login = body.auth;
      const { password, application_credential: credential } = body.auth.identity;
      if ((password?.user.password ?? credential.secret) !== "0123") return 401;
      const endpoints = (type) => [{ interface: "public", region: "One", url: `${cloud.url}/${type}/` }];
      const catalog = project.services.map((type) => ({ type, endpoints: endpoints(type) }));
      return { token: { project: { id: "p", name: "demo" }, roles: project.roles.map((name) => ({ name })), catalog } };
    }
    if (path.endsWith("/limits")) return { limits: { absolute: project.limits } };
    if (path.includes("/quotas/")) return { quota: project.quota ?? {} };
    if (path.endsWith("/members")) return { members: project.members };
    if (method !== "GET") {
      cloud.writes.push([method, path.split("/").slice(-2).join("/"), ...Object.values(body ?? {})]);
      return {};
    }
    const matches = (item, [key, value]) => {
      if (key === "fixed_ips") return `ip_address=${item.address}` === value;
      if (value.startsWith("^")) return item[key].startsWith(value.slice(1));
      return key === "project_id" || key === "marker" || String(item[key]) === value;
    };
    const key = PATHS[path];
    if (!key) return 404;
    // One item a page, so that a client which stops at the first page fails.
    const found = project[key].filter((item) => [...searchParams].every((filter) => matches(item, filter)));
    const at = Number(searchParams.get("marker"));
    searchParams.set("marker", at + 1);
    const links = at + 1 < found.length ? [{ rel: "next", href: `https://internal/${path}?${searchParams}` }] : [];
    return { [key]: found.slice(at, at + 1), [`${key}_links`]: links };
  }

  const server = https.createServer({ cert: pair.certificate, key: pair.key }, async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const result = answer(request.method, new URL(request.url, cloud.url), text ? JSON.parse(text) : undefined);
    response.writeHead(typeof result === "number" ? result : 200, { "x-subject-token": "token" });
    response.end(JSON.stringify(result));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  cloud.url = `https://127.0.0.1:${server.address().port}`;
  cloud.cloudsYaml = (extra = "", password = "0123") =>
    `clouds:\n  openstack:\n    auth: {auth_url: "${cloud.url}/v3/", username: u, password: ${password}, project_name: demo, domain_name: Default}\n    region_name: One\n${extra}`;
  cloud.stop = () => new Promise((resolve) => server.close(resolve));
  return cloud.reset();
}
