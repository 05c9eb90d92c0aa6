// What tests ask of the tenant's project, without relying on the product.
import { waitFor } from "../../lib/progress";
import { type Resource, Session } from "./api";
import { SEED, type Service } from "./layout";

/** In the order in which they can be deleted. */
const COLLECTIONS = {
  loadBalancers: ["octavia", "/v2/lbaas/loadbalancers"],
  servers: ["nova", "/servers"],
  serverGroups: ["nova", "/os-server-groups"],
  volumes: ["cinder", "/volumes"],
  floatingIps: ["neutron", "/v2.0/floatingips"],
  ports: ["neutron", "/v2.0/ports"],
  routers: ["neutron", "/v2.0/routers"],
  subnets: ["neutron", "/v2.0/subnets"],
  networks: ["neutron", "/v2.0/networks"],
  securityGroups: ["neutron", "/v2.0/security-groups"],
} satisfies Record<string, [Service, string]>;

type Kind = keyof typeof COLLECTIONS;
export type Inventory = Record<Kind, Resource[]>;
const KINDS = Object.keys(COLLECTIONS) as Kind[];

/** All that the tenant's project holds, as the tenant sees it, in the API's own fields. */
export async function inventory(): Promise<Inventory> {
  const tenant = await Session.of("tenant");
  const lists = KINDS.map(async (kind) => {
    const [service, path] = COLLECTIONS[kind];
    const own = service === "neutron" ? `?project_id=${tenant.projectId}` : "";
    const items = await tenant.list(service, path + (kind === "servers" || kind === "volumes" ? "/detail" : own));
    return [kind, items.sort((a, b) => a.id.localeCompare(b.id))];
  });
  return Object.fromEntries(await Promise.all(lists)) as Inventory;
}

const describe = (kind: Kind, { id, name, floating_ip_address: address }: Resource): string =>
  [kind, (address as string | undefined) ?? name, id].filter(Boolean).join(" ");

/** A line for each resource, without what changes in its life, so that two inventories can be compared. */
export const summaryOf = (held: Inventory): string[] =>
  KINDS.flatMap((kind) => held[kind].map((item) => describe(kind, item)));

function remove(tenant: Session, kind: Kind, item: Resource): Promise<unknown> {
  const [service, path] = COLLECTIONS[kind];
  if (item.device_owner === "network:router_interface")
    return tenant.call("PUT", service, `/v2.0/routers/${String(item.device_id)}/remove_router_interface`, {
      port_id: item.id,
    });
  return tenant.call("DELETE", service, `${path}/${item.id}${kind === "loadBalancers" ? "?cascade=true" : ""}`);
}

/** Deletes all that the project has gained since an inventory. No controller may be running that makes it anew. */
export async function removeAllBut(kept: Inventory): Promise<void> {
  const tenant = await Session.of("tenant");
  await waitFor("the project to be cleared", { seconds: 180 }, async () => {
    const held = await inventory();
    const left: string[] = [];
    for (const kind of KINDS)
      for (const item of held[kind].filter(({ id }) => !kept[kind].some((other) => other.id === id)))
        left.push(`${describe(kind, item)}: ${await remove(tenant, kind, item).then(() => "deleted", String)}`);
    return left;
  });
}

const imagesNamed = (admin: Session, name: string): Promise<Resource[]> =>
  admin.list("glance", `/v2/images?name=${name}`);

/** Adds a public image, even if there is one of that name. Whatever it holds, a server boots the lab's own. */
export async function createImage(name = SEED.image): Promise<string> {
  const admin = await Session.of("admin");
  const image = { name, disk_format: "raw", container_format: "bare", visibility: "public" };
  const { id } = (await admin.call("POST", "glance", "/v2/images", image)) as Resource;
  await admin.call("PUT", "glance", `/v2/images/${id}/file`, Buffer.alloc(4096));
  return id;
}

export async function deleteImages(name = SEED.image): Promise<void> {
  const admin = await Session.of("admin");
  for (const { id } of await imagesNamed(admin, name)) await admin.call("DELETE", "glance", `/v2/images/${id}`);
}
