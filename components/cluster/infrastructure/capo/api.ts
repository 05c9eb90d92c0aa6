// The few OpenStack calls that Coppice makes itself. npm has no kept client.
import { type Data, dig } from "../../../../lib/data";
import { CoppiceError, messageOf } from "../../../../lib/errors";
import { type Answer, request, type Request, type Route } from "../../../../lib/http";
import type { Strings } from "../../../../lib/objects";
import { type CloudEntry, entryOf, verifiesTls } from "./clouds-yaml";
import type { Site } from "./site";

const TIMEOUT_SECONDS = 20;

interface Named {
  readonly id: string;
  readonly name: string;
}

/** The fields that Coppice reads of each kind of resource. */
export interface Resources {
  server: Named & { flavor: { vcpus: number; ram: number }; security_groups?: { name: string }[] };
  flavor: Named & { vcpus: number; ram: number; disk: number };
  keyPair: { keypair: { name: string } };
  serverGroup: Named;
  zone: { zoneName: string; zoneState: { available: boolean } };
  image: Named & { status: string; min_disk: number; min_ram: number };
  volumeType: Named;
  network: Named & { subnets: string[] };
  subnet: Named & { cidr: string; gateway_ip: string | null };
  router: Named;
  port: Named & { device_id: string; security_groups?: string[] };
  securityGroup: Named;
  floatingIp: {
    id: string;
    floating_ip_address: string;
    floating_network_id: string;
    port_id: string | null;
    description: string;
  };
  loadBalancer: Named & {
    vip_port_id: string;
    vip_network_id: string;
    provisioning_status: string;
    tags?: string[];
    pools: { id: string }[];
  };
  provider: { name: string };
}

/** Each service's names in the catalog, and the version that its URL there leaves out. */
const SERVICES = {
  Nova: { types: ["compute"], version: "" },
  Glance: { types: ["image"], version: "/v2" },
  Cinder: { types: ["volumev3", "block-storage"], version: "" },
  Neutron: { types: ["network"], version: "/v2.0" },
  Octavia: { types: ["load-balancer"], version: "/v2.0" },
};
export type Service = keyof typeof SERVICES;

const COLLECTIONS: Record<keyof Resources, readonly [Service, path: string, key: string]> = {
  server: ["Nova", "servers/detail", "servers"],
  flavor: ["Nova", "flavors/detail", "flavors"],
  keyPair: ["Nova", "os-keypairs", "keypairs"],
  serverGroup: ["Nova", "os-server-groups", "server_groups"],
  zone: ["Nova", "os-availability-zone", "availabilityZoneInfo"],
  image: ["Glance", "images", "images"],
  volumeType: ["Cinder", "types", "volume_types"],
  network: ["Neutron", "networks", "networks"],
  subnet: ["Neutron", "subnets", "subnets"],
  router: ["Neutron", "routers", "routers"],
  port: ["Neutron", "ports", "ports"],
  securityGroup: ["Neutron", "security-groups", "security_groups"],
  floatingIp: ["Neutron", "floatingips", "floatingips"],
  loadBalancer: ["Octavia", "lbaas/loadbalancers", "loadbalancers"],
  provider: ["Octavia", "lbaas/providers", "providers"],
};

interface Token {
  readonly project?: Named;
  readonly roles?: { name: string }[];
  readonly catalog?: { type: string; endpoints: { interface: string; region: string; url: string }[] }[];
}

/** A call that failed. Without a status, there was no answer. */
export class CloudError extends CoppiceError {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

async function send(service: string, url: string, route: Route, options: Request): Promise<Answer> {
  const { origin, pathname } = new URL(url);
  const headers = { accept: "application/json", "content-type": "application/json", ...options.headers };
  const answer = await request(url, route, { ...options, headers, timeoutSeconds: TIMEOUT_SECONDS }).catch(
    (error: unknown) => {
      throw new CloudError(`${service} cannot be reached at ${origin}: ${messageOf(error)}`);
    },
  );
  if (answer.ok) return answer;
  // Each service wraps its message in another way.
  const reason = /"(?:message|faultstring)": ?"((?:[^"\\]|\\.)*)"/.exec(answer.body.toString())?.[1] ?? "";
  throw new CloudError(
    `${service} answered ${options.method ?? "GET"} ${pathname} with status ${answer.status}${reason && `: ${reason}`}`,
    answer.status,
  );
}

/** Keystone's request, from an entry as gophercloud reads it for CAPO. */
function credentialsOf({ auth }: CloudEntry): Data {
  const domainOf = (owner: "user" | "project"): Data => {
    const [id, name] = [auth[`${owner}_domain_id`] || auth.domain_id, auth[`${owner}_domain_name`] || auth.domain_name];
    return id || !name ? { id: id || auth.default_domain } : { name };
  };
  const user = auth.user_id ? { id: auth.user_id } : { name: auth.username, domain: domainOf("user") };
  const identity = (method: string, details: Data): Data => ({ methods: [method], [method]: details });
  const { application_credential_id: id, application_credential_name: name } = auth;
  if (id || name)
    return {
      identity: identity("application_credential", {
        ...(id ? { id } : { name, user }),
        secret: auth.application_credential_secret,
      }),
    };
  return {
    identity: auth.token
      ? identity("token", { id: auth.token })
      : identity("password", { user: { ...user, password: auth.password } }),
    scope: {
      project: auth.project_id ? { id: auth.project_id } : { name: auth.project_name, domain: domainOf("project") },
    },
  };
}

/** One project of one cloud. */
export class Cloud {
  private constructor(
    private readonly entry: CloudEntry,
    private readonly route: Route,
    private readonly secret: string,
    private readonly token: Token,
    readonly project: Named,
  ) {}

  static async open(site: Pick<Site, "cloudsYaml" | "cloud" | "proxy" | "ca">): Promise<Cloud> {
    const entry = entryOf(site.cloudsYaml, site.cloud);
    const route = { proxy: site.proxy, ca: site.ca, verifyTls: verifiesTls(entry) };
    const url = `${(entry.auth.auth_url ?? "").replace(/(\/v3)?\/*$/, "")}/v3/auth/tokens`;
    if (!/^https?:/.test(url) || !URL.canParse(url))
      throw new CoppiceError(`auth.auth_url of the entry ${site.cloud} of clouds.yaml must be an http(s) URL`);
    const body = JSON.stringify({ auth: credentialsOf(entry) });
    const answer = await send("Keystone", url, route, { method: "POST", body });
    const { token } = JSON.parse(answer.body.toString()) as { token: Token };
    if (!token.project) throw new CoppiceError(`the entry ${site.cloud} of clouds.yaml names no project`);
    return new Cloud(entry, route, answer.headers["x-subject-token"] ?? "", token, token.project);
  }

  /** The same for all credentials that draw on one quota. */
  get id(): string {
    return `${this.urlOf("Nova") ?? ""} ${this.project.id}`;
  }

  hasRole(...names: string[]): boolean {
    return this.token.roles?.some(({ name }) => names.includes(name)) ?? false;
  }

  has(service: Service): boolean {
    return this.urlOf(service) !== undefined;
  }

  private urlOf(service: Service): string | undefined {
    const { types, version } = SERVICES[service];
    const { region_name: region, endpoint_type: kind } = this.entry;
    const url = this.token.catalog
      ?.filter(({ type }) => types.includes(type))
      .flatMap(({ endpoints }) => endpoints)
      .find((item) => item.interface === (kind || "public").replace(/URL$/, "") && (!region || item.region === region))
      ?.url.replace(/\/+$/, "");
    return url === undefined || version === "" ? url : url.replace(/\/v2(\.0)?$/, "") + version;
  }

  async call<T>(service: Service, path: string, method = "GET", body?: Data): Promise<T> {
    const base = this.urlOf(service);
    if (base === undefined)
      throw new CoppiceError(
        `the cloud's catalog has no ${service} in the region ${this.entry.region_name ?? "of the entry"}`,
      );
    // From this version on, a server carries its flavor's sizes.
    const headers = {
      "x-auth-token": this.secret,
      ...(service === "Nova" && { "openstack-api-version": "compute 2.47" }),
    };
    const answer = await send(service, `${base}/${path}`, this.route, { method, headers, body: JSON.stringify(body) });
    return JSON.parse(answer.body.toString() || "{}") as T;
  }

  /** Every page of a collection. A filter with no value is left out. */
  async list<Kind extends keyof Resources>(kind: Kind, filter: Partial<Strings> = {}): Promise<Resources[Kind][]> {
    const [service, path, key] = COLLECTIONS[kind];
    const items: Resources[Kind][] = [];
    const given = Object.entries(filter).flatMap(([name, value]): [string, string][] => (value ? [[name, value]] : []));
    let query: string | undefined = new URLSearchParams(given).toString();
    while (query !== undefined) {
      const page: Data = await this.call<Data>(service, `${path}?${query}`);
      const found = page[key] as Resources[Kind][];
      items.push(...found);
      const links = (page[`${key}_links`] ?? []) as { rel: string; href: string }[];
      const next = links.find(({ rel }) => rel === "next")?.href ?? (dig(page, "next") as string | undefined);
      query = found.length > 0 ? next?.replace(/^[^?]*\??/, "") : undefined;
    }
    return items;
  }

  /** None in a cloud without Octavia, or for a user whom it does not serve and who so cannot have made any. */
  async loadBalancers(): Promise<Resources["loadBalancer"][]> {
    if (!this.has("Octavia")) return [];
    return this.list("loadBalancer", { project_id: this.project.id }).catch((error: unknown) => {
      if (error instanceof CloudError && error.status === 403) return [];
      throw error;
    });
  }

  /** Succeeds too if it is gone already. */
  async delete(kind: keyof Resources, id: string, query = ""): Promise<void> {
    const [service, path] = COLLECTIONS[kind];
    await this.call(service, `${path}/${id}${query}`, "DELETE").catch((error: unknown) => {
      if (!(error instanceof CloudError && error.status === 404)) throw error;
    });
  }
}
