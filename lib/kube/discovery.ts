import type { Transport } from "./transport";
import type { ApiResource } from "./types";

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

interface Group {
  readonly metadata?: { name?: string };
  readonly versions?: {
    version: string;
    resources?: {
      resource: string;
      responseKind?: { kind: string };
      scope: string;
      singularResource?: string;
      shortNames?: string[];
    }[];
  }[];
}

/** A server before Kubernetes 1.30 answers with `versions` or `groups`, and any other with `items`. */
interface Root {
  readonly items?: Group[];
  readonly versions?: string[];
  readonly groups?: { name: string; versions: { version: string }[] }[];
}

interface ResourceList {
  readonly resources: {
    name: string;
    kind: string;
    namespaced: boolean;
    singularName: string;
    shortNames?: string[];
  }[];
}

type GroupVersion = Pick<ApiResource, "group" | "version">;

export const apiVersionOf = ({ group, version }: GroupVersion): string => (group ? `${group}/${version}` : version);

export const rootOf = (api: GroupVersion): string => `/${api.group ? "apis" : "api"}/${apiVersionOf(api)}`;

const resourcesOf = ({ metadata, versions = [] }: Group): ApiResource[] =>
  versions.flatMap(({ version, resources = [] }) =>
    resources.map(({ resource, responseKind, scope, singularResource = "", shortNames = [] }) => ({
      group: metadata?.name ?? "",
      version,
      kind: responseKind?.kind ?? "",
      plural: resource,
      aliases: [singularResource, ...shortNames],
      namespaced: scope === "Namespaced",
    })),
  );

async function askOneVersion(transport: Transport, api: GroupVersion): Promise<ApiResource[]> {
  // An aggregated API that is down must not hide the others. Its own types then fail as unknown.
  const list = await transport.json<ResourceList>({ path: rootOf(api), timeoutSeconds: 10 }).catch(() => undefined);
  return (list?.resources ?? [])
    .filter(({ name }) => !name.includes("/"))
    .map(({ name, kind, namespaced, singularName, shortNames = [] }) => ({
      ...api,
      kind,
      plural: name,
      aliases: [singularName, ...shortNames],
      namespaced,
    }));
}

/** In the server's order of preference: the core group first, and in each group the preferred version. */
export async function discover(transport: Transport): Promise<ApiResource[]> {
  const under = async (path: string): Promise<ApiResource[]> => {
    const { items, versions = [], groups = [] } = await transport.json<Root>({ path, headers: { accept: AGGREGATED } });
    if (items) return items.flatMap(resourcesOf);
    const apis = [
      ...versions.map((version) => ({ group: "", version })),
      ...groups.flatMap((group) => group.versions.map(({ version }) => ({ group: group.name, version }))),
    ];
    return (await Promise.all(apis.map((api) => askOneVersion(transport, api)))).flat();
  };
  return (await Promise.all(["/api", "/apis"].map(under))).flat();
}

/** Reads `name`, `name.group` or `name.version.group`, where the name is a plural, a kind or an alias. */
export function findType(resources: readonly ApiResource[], type: string): ApiResource | undefined {
  const [name = "", ...rest] = type.toLowerCase().split(".");
  const suffix = rest.join(".");
  return resources.find(
    ({ group, version, kind, plural, aliases }) =>
      [plural, kind.toLowerCase(), ...aliases].includes(name) && ["", group, `${version}.${group}`].includes(suffix),
  );
}
