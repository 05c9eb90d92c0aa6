// seed.js identity | resources: gives the cloud what SEED names. It can be run again, and then adds what is missing.
import type { Data } from "../../lib/data";
import { runMain } from "../../lib/errors";
import { type Resource, Session } from "./api";
import { PASSWORD, REGION, SEED, type Service, SERVICES, SERVICE_NAMES, urlOf } from "./layout";
import { createImage } from "./project";

/** Creates a resource unless one has the same values of `keys`. */
async function ensure(
  session: Session,
  service: Service,
  path: string,
  kind: string,
  resource: Data,
  keys = ["name"],
): Promise<Resource> {
  const found = (await session.list(service, path)).find((item) => keys.every((key) => item[key] === resource[key]));
  return found ?? session.create(service, path, kind, resource);
}

async function seedIdentity(): Promise<void> {
  const admin = await Session.of("admin");
  const identity = (kind: string, resource: Data, keys?: string[]): Promise<Resource> =>
    ensure(admin, "keystone", `/${kind}s`, kind, resource, keys);
  for (const name of SERVICE_NAMES) {
    const { id } = await identity("service", { name, type: SERVICES[name].type });
    for (const side of ["public", "internal"] as const)
      await identity("endpoint", { service_id: id, interface: side, region_id: REGION, url: urlOf(name, side) }, [
        "url",
      ]);
  }
  const grant = async (project: string, user: string, name: string): Promise<unknown> =>
    admin.call("PUT", "keystone", `/projects/${project}/users/${user}/roles/${(await identity("role", { name })).id}`);
  const project = await identity("project", { name: "tenant", domain_id: "default" });
  const user = await identity("user", { name: "tenant", domain_id: "default", password: PASSWORD });
  await grant(project.id, user.id, "member");
  await grant(admin.projectId, admin.userId, "service");
}

async function seedNetworks(admin: Session, tenant: Session): Promise<void> {
  const neutron = (session: Session, kind: string, resource: Data, keys?: string[]): Promise<Resource> =>
    ensure(session, "neutron", `/v2.0/${kind}s`, kind, resource, keys);
  const external = await neutron(admin, "network", { name: SEED.external.name, "router:external": true });
  await neutron(admin, "subnet", {
    name: SEED.external.name,
    network_id: external.id,
    ip_version: 4,
    cidr: SEED.external.cidr,
    gateway_ip: SEED.external.gateway,
    enable_dhcp: false,
  });
  // Neutron's default policy lets only an administrator choose a floating IP's address.
  for (const address of SEED.floatingIps) {
    const floatingIp = { floating_network_id: external.id, floating_ip_address: address, project_id: tenant.projectId };
    await neutron(admin, "floatingip", floatingIp, ["floating_ip_address"]);
  }
  const { name } = SEED.network;
  const network = await neutron(tenant, "network", { name });
  const subnet = await neutron(tenant, "subnet", { ...SEED.network, network_id: network.id, ip_version: 4 });
  const router = await neutron(tenant, "router", { name, external_gateway_info: { network_id: external.id } });
  if ((await tenant.list("neutron", `/v2.0/ports?device_id=${router.id}&network_id=${network.id}`)).length === 0)
    await tenant.call("PUT", "neutron", `/v2.0/routers/${router.id}/add_router_interface`, { subnet_id: subnet.id });
}

async function seedResources(): Promise<void> {
  const [admin, tenant] = [await Session.of("admin"), await Session.of("tenant")];
  for (const flavor of SEED.flavors) await ensure(admin, "nova", "/flavors", "flavor", flavor);
  if ((await admin.list("glance", `/v2/images?name=${SEED.image}&status=active`)).length === 0) await createImage();
  await ensure(admin, "cinder", "/types", "volume_type", { name: SEED.volumeType });
  // Nova wraps each key pair of a list once more, and makes the key itself.
  await ensure(tenant, "nova", "/os-keypairs", "keypair", { name: SEED.keyPair }, []);
  await seedNetworks(admin, tenant);
}

runMain(process.argv[2] === "identity" ? seedIdentity : seedResources);
