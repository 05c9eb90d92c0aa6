import { type Data, dig } from "./data";
import { messageOf } from "./errors";
import { cachePath, privateFile } from "./files";
import { FIELD_MANAGER, forApply, type KubeObject, typeOf } from "./objects";
import { run, type RunOptions } from "./process";
import { PermanentError } from "./progress";
import { tool } from "./tools";
import { parseYaml } from "./yaml";

export interface Query {
  /** `*` for all namespaces. */
  readonly namespace?: string;
  readonly selector?: string;
}

const scope = (namespace?: string): string[] =>
  namespace === undefined ? [] : namespace === "*" ? ["--all-namespaces"] : ["--namespace", namespace];

const asList = (objects: readonly KubeObject[]): string =>
  JSON.stringify({ apiVersion: "v1", kind: "List", items: objects });

/** One cluster, through kubectl. A failure to reach it always throws: it never reads as "not there". */
export class Kube {
  readonly kubeconfig: string;
  /** The environment in which a child process reaches this cluster without the shell's proxy. */
  readonly env: NodeJS.ProcessEnv;

  constructor(
    /** How messages refer to it. */
    readonly name: string,
    kubeconfig: string,
  ) {
    this.kubeconfig = privateFile("kubeconfig", kubeconfig);
    const clusters = (dig(parseYaml(kubeconfig, `The kubeconfig of ${name}`), "clusters") ?? []) as Data[];
    const hosts = clusters.map((cluster) => new URL(String(dig(cluster, "cluster", "server"))).hostname);
    const noProxy = [process.env.NO_PROXY ?? process.env.no_proxy, ...hosts].filter(Boolean).join(",");
    this.env = {
      KUBECONFIG: this.kubeconfig,
      KUBECACHEDIR: cachePath("kubectl"),
      NO_PROXY: noProxy,
      no_proxy: noProxy,
    };
  }

  async kubectl(args: readonly string[], options: RunOptions = {}): Promise<string> {
    return run(await tool("kubectl"), args, { timeoutSeconds: 30, ...options, env: this.env });
  }

  async list(types: string, { namespace, selector }: Query = {}): Promise<KubeObject[]> {
    const filter = selector === undefined ? [] : ["--selector", selector];
    const json = await this.kubectl(["get", types, ...scope(namespace), ...filter, "--output=json"]);
    return (JSON.parse(json) as { items: KubeObject[] }).items;
  }

  async get(type: string, name: string, namespace?: string): Promise<KubeObject | undefined> {
    const json = await this.kubectl(["get", type, name, ...scope(namespace), "--ignore-not-found", "--output=json"]);
    return json.trim() === "" ? undefined : (JSON.parse(json) as KubeObject);
  }

  /** The live form of each of these objects that exists. */
  async live(objects: readonly KubeObject[]): Promise<KubeObject[]> {
    if (objects.length === 0) return [];
    const json = await this.kubectl(["get", "--filename=-", "--ignore-not-found", "--output=json"], {
      input: asList(objects),
    });
    if (json.trim() === "") return [];
    const found = JSON.parse(json) as KubeObject;
    return found.kind === "List" ? (found.items as KubeObject[]) : [found];
  }

  /** The names of the CRDs with a label, from a table: their bodies run to megabytes. */
  async crdNames(selector: string): Promise<string[]> {
    const table = await this.kubectl(["get", "crd", "--selector", selector, "--no-headers"]);
    return table.match(/^\S+/gm) ?? [];
  }

  async apply(objects: readonly KubeObject[], ...flags: string[]): Promise<void> {
    if (objects.length === 0) return;
    // The server refuses unknown fields by itself; kubectl's own check would first parse the whole OpenAPI schema.
    const args = [
      "apply",
      "--server-side",
      "--validate=false",
      "--force-conflicts",
      `--field-manager=${FIELD_MANAGER}`,
      ...flags,
    ];
    await this.kubectl([...args, "--filename=-"], { input: asList(objects.map(forApply)), timeoutSeconds: 300 });
  }

  /** For use in a wait: a webhook that is not up yet is worth another try, and a refusal is not. */
  async applyThroughWebhooks(objects: readonly KubeObject[]): Promise<void> {
    await this.apply(objects).catch((error: unknown) => {
      throw /denied the request|is invalid|not declared in schema/.test(messageOf(error))
        ? new PermanentError(messageOf(error))
        : error;
    });
  }

  /** A merge patch. It is recorded under kubectl's own manager, so a later apply leaves it alone. */
  async patch(target: KubeObject, patch: Data, ...flags: string[]): Promise<void> {
    const { name, namespace } = target.metadata;
    const file = privateFile("patch.json", JSON.stringify(patch));
    await this.kubectl([
      "patch",
      typeOf(target),
      name,
      ...scope(namespace),
      "--type=merge",
      "--patch-file",
      file,
      ...flags,
    ]);
  }

  /** Asks for deletion, and does not wait for it. */
  async delete(objects: readonly KubeObject[], ...flags: string[]): Promise<void> {
    if (objects.length === 0) return;
    await this.kubectl(["delete", "--filename=-", "--ignore-not-found", "--wait=false", ...flags], {
      input: asList(objects),
      timeoutSeconds: 120,
    });
  }
}
