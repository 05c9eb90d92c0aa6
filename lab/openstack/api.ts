// The cloud's API, for the seed and for tests. It is not the product's client, so that neither hides the other's faults.
import { Agent, fetch } from "undici";
import { type Data, dig } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { readText } from "../../lib/files";
import { CA_FILE, PASSWORD, type Service, urlOf, type User } from "./layout";

export interface Resource extends Data {
  readonly id: string;
  readonly name?: string;
}

async function send(
  url: string,
  method: string,
  token: string,
  body?: Data | Buffer,
): Promise<{ data: Data; token: string }> {
  const isBinary = Buffer.isBuffer(body);
  const dispatcher = new Agent({ connect: { ca: readText(CA_FILE) }, pipelining: 0 });
  const response = await fetch(url, {
    method,
    dispatcher,
    headers: {
      "x-auth-token": token,
      accept: "application/json",
      "content-type": `application/${isBinary ? "octet-stream" : "json"}`,
      "x-openstack-nova-api-version": "2.64",
    },
    body: isBinary ? body : body && JSON.stringify(body),
  });
  const text = await response.text();
  if (!response.ok) throw new CoppiceError(`${method} ${url} gave ${response.status}: ${text}`);
  const data = text.startsWith("{") ? (JSON.parse(text) as Data) : {};
  return { data, token: response.headers.get("x-subject-token") ?? "" };
}

/** One user's session. It works only in the lab's network. Paths start at the service's URL in the catalogue. */
export class Session {
  private constructor(
    private readonly token: string,
    readonly userId: string,
    readonly projectId: string,
  ) {}

  static async of(name: User): Promise<Session> {
    const named = { name, domain: { id: "default" } };
    const identity = { methods: ["password"], password: { user: { ...named, password: PASSWORD } } };
    const auth = { identity, scope: { project: named } };
    const { data, token } = await send(`${urlOf("keystone")}/auth/tokens`, "POST", "", { auth });
    return new Session(
      token,
      dig(data, "token", "user", "id") as string,
      dig(data, "token", "project", "id") as string,
    );
  }

  async call(method: string, service: Service, path: string, body?: Data | Buffer): Promise<Data> {
    return (await send(urlOf(service) + path, method, this.token, body)).data;
  }

  /** The items of a collection, whatever its answer calls them. */
  async list(service: Service, path: string): Promise<Resource[]> {
    const answer = Object.entries(await this.call("GET", service, path));
    return answer.flatMap(([key, value]) =>
      Array.isArray(value) && !key.endsWith("links") ? (value as Resource[]) : [],
    );
  }

  /** `kind` is the key that wraps the resource, such as `network`. */
  async create(service: Service, path: string, kind: string, resource: Data): Promise<Resource> {
    return (await this.call("POST", service, path, { [kind]: resource }))[kind] as Resource;
  }
}
