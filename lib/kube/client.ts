import type { Data } from "../data";
import { CoppiceError, messageOf, required } from "../errors";
import { cachePath, privateFile } from "../files";
import {
  asKind,
  conditionOf,
  FIELD_MANAGER,
  forApply,
  type KubeObject,
  nameOf,
  type ObjectOf,
  typeOf,
} from "../objects";
import { run, type RunOptions } from "../process";
import { PermanentError } from "../progress";
import { tool } from "../tools";
import { apiVersionOf, discover, findType, rootOf } from "./discovery";
import { ApiError, forEachThenReport, isRefusal, withoutSecretContent } from "./errors";
import { readContext } from "./kubeconfig";
import { PATCH_MANAGERS } from "./managers";
import { type Answer, type Request, Transport } from "./transport";
import type {
  ApiResource,
  ApplyOptions,
  DeleteOptions,
  Kube,
  LogOptions,
  PatchOptions,
  Query,
  Timeouts,
} from "./types";

const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
const PROPAGATION = { background: "Background", foreground: "Foreground", orphan: "Orphan" };
/** Just over the API server's own limit, so that its reason is the one reported. */
const WRITE_SECONDS = 65;

interface Page {
  readonly items: KubeObject[] | null;
  readonly metadata: { continue?: string };
}

/** The items of a built-in type's list do not say what they are. */
function received(resource: ApiResource, item: KubeObject, keepsManagers = false): KubeObject {
  const { managedFields, ...metadata } = item.metadata as KubeObject["metadata"] & { managedFields?: unknown };
  return {
    ...item,
    apiVersion: apiVersionOf(resource),
    kind: resource.kind,
    metadata: keepsManagers ? item.metadata : metadata,
  };
}

/** The server reads an apply as YAML, which refuses some characters that JSON allows, and folds others. */
const asYaml = (item: KubeObject): string =>
  JSON.stringify(item).replace(
    /[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

function unlessMissing(error: unknown): undefined {
  if (error instanceof ApiError && error.isMissingObject) return undefined;
  throw error;
}

/** Shares one limit among the writes of a list, each of which could otherwise wait for a silent API. */
function budgetOf(seconds: number): () => number {
  const deadline = Date.now() + seconds * 1000;
  return () => {
    if (Date.now() >= deadline) throw new CoppiceError(`The rest was not sent, after ${seconds} s.`);
    return Math.min(WRITE_SECONDS, (deadline - Date.now()) / 1000);
  };
}

/** A cluster's API, called from this process. Only `exec`, which streams, takes kubectl. */
export class KubeClient implements Kube {
  readonly kubeconfig: string;
  readonly env: NodeJS.ProcessEnv;
  private readonly namespace: string;
  private readonly transport: Transport;
  private resources: readonly ApiResource[] = [];
  private discovery?: Promise<ApiResource[]>;

  constructor(
    readonly name: string,
    kubeconfig: string,
    timeouts: Timeouts = {},
  ) {
    this.kubeconfig = privateFile("kubeconfig", kubeconfig);
    const context = readContext(this.kubeconfig, name);
    this.namespace = context.namespace;
    this.transport = new Transport(name, context, () => this.kubectl(["get", "--raw", "/api"]), timeouts);
    const noProxy = [process.env.NO_PROXY ?? process.env.no_proxy, context.server.hostname].filter(Boolean).join(",");
    this.env = {
      KUBECONFIG: this.kubeconfig,
      KUBECACHEDIR: cachePath("kubectl"),
      NO_PROXY: noProxy,
      no_proxy: noProxy,
    };
  }

  async list<T extends KubeObject = KubeObject>(
    types: string,
    { namespace, selector, managedFields }: Query = {},
  ): Promise<T[]> {
    const named = await Promise.all(types.split(",").map((type) => this.resourceNamed(type)));
    // Callers join lists of types that overlap, in more than one spelling.
    const resources = new Map(named.map((resource) => [this.pathOf(resource, namespace), resource]));
    const lists = [...resources].map(async ([path, resource]) => {
      const items = await this.pages({ path, query: { labelSelector: selector } });
      return items.map((item) => received(resource, item, managedFields));
    });
    return (await Promise.all(lists)).flat() as T[];
  }

  async get<T extends KubeObject = KubeObject>(type: string, name: string, namespace?: string): Promise<T | undefined> {
    return (await this.read(await this.resourceNamed(type), name, namespace)) as T | undefined;
  }

  async live<T extends KubeObject = KubeObject>(objects: readonly KubeObject[]): Promise<T[]> {
    const found = await Promise.all(
      objects.map(async (item) => this.read(await this.resourceOf(item), item.metadata.name, item.metadata.namespace)),
    );
    return found.filter((item) => item !== undefined) as T[];
  }

  async crdNames(selector: string): Promise<string[]> {
    const crds = await this.pages({
      path: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
      query: { labelSelector: selector },
      headers: { accept: METADATA_ONLY },
    });
    return crds.map(({ metadata }) => metadata.name);
  }

  private async applyOne(item: KubeObject, options: ApplyOptions, timeoutSeconds?: number): Promise<Answer> {
    const { dryRun, strict, fieldManager = FIELD_MANAGER } = options;
    const resource = await this.resourceOf(item);
    const namespace = resource.namespaced ? item.metadata.namespace || this.namespace : undefined;
    return this.write(item, item, {
      method: "PATCH",
      path: this.pathOf(resource, namespace, item.metadata.name),
      // An apply refuses unknown fields whatever the validation.
      query: {
        fieldManager,
        force: "true",
        fieldValidation: strict ? "Strict" : "Ignore",
        dryRun: dryRun ? "All" : "",
      },
      headers: { "content-type": "application/apply-patch+yaml" },
      body: asYaml({ ...item, metadata: { ...item.metadata, namespace } }),
      timeoutSeconds,
    });
  }

  apply(objects: readonly KubeObject[], options: ApplyOptions = {}): Promise<void> {
    const secondsLeft = budgetOf(300);
    return forEachThenReport(objects.map(forApply), async (item) => {
      const { headers } = await this.applyOne(item, options, secondsLeft());
      if (options.strict && headers.warning)
        throw new CoppiceError(`${nameOf(item)}: Warning: ${String(headers.warning)}`);
    });
  }

  async preview(item: KubeObject): Promise<KubeObject> {
    const { text } = await this.applyOne(forApply(item), { dryRun: true });
    return JSON.parse(text) as KubeObject;
  }

  async applyThroughWebhooks(objects: readonly KubeObject[]): Promise<void> {
    await this.apply(objects).catch((error: unknown) => {
      throw isRefusal(error) ? new PermanentError(messageOf(error)) : error;
    });
  }

  async patch(target: KubeObject, patch: Data, options: PatchOptions = {}): Promise<void> {
    const { dryRun, subresource, fieldManager = PATCH_MANAGERS.lasting } = options;
    const path = this.pathOf(await this.resourceNamed(typeOf(target)), target.metadata.namespace, target.metadata.name);
    await this.write(target, patch, {
      method: "PATCH",
      path: subresource ? `${path}/${subresource}` : path,
      query: { fieldManager, dryRun: dryRun ? "All" : "" },
      headers: { "content-type": "application/merge-patch+json" },
      body: JSON.stringify(patch),
    });
  }

  delete(objects: readonly KubeObject[], { cascade = "background" }: DeleteOptions = {}): Promise<void> {
    const secondsLeft = budgetOf(120);
    return forEachThenReport(objects, async (item) => {
      const timeoutSeconds = secondsLeft();
      await this.write(item, item, {
        method: "DELETE",
        path: this.pathOf(await this.resourceOf(item), item.metadata.namespace, item.metadata.name),
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ propagationPolicy: PROPAGATION[cascade] }),
        timeoutSeconds,
      }).catch(unlessMissing);
    });
  }

  async checkReady(): Promise<void> {
    this.transport.disconnect();
    await this.transport.send({ path: "/readyz" });
  }

  discover(): Promise<ApiResource[]> {
    return (this.discovery ??= discover(this.transport)
      .then((resources) => (this.resources = resources))
      .finally(() => (this.discovery = undefined)));
  }

  async logs(deployment: KubeObject, lines: number): Promise<string> {
    const { namespace } = deployment.metadata;
    const labels = asKind(deployment, "Deployment")?.spec?.selector?.matchLabels ?? {};
    const selector = Object.entries(labels).map((label) => label.join("="));
    const pods = selector.length > 0 ? await this.list("pods", { namespace, selector: selector.join(",") }) : [];
    const ready = pods.find((item) => conditionOf(item, "Ready")?.status === "True");
    const pod = required(ready ?? pods[0], `A pod of ${nameOf(deployment)}`);
    const container =
      pod.metadata.annotations?.["kubectl.kubernetes.io/default-container"] ??
      asKind(pod, "Pod")?.spec?.containers?.[0]?.name;
    return this.podLog(pod, { container, lines });
  }

  async podLog(pod: KubeObject, { container, lines, previous }: LogOptions): Promise<string> {
    const path = `${this.pathOf(await this.resourceOf(pod), pod.metadata.namespace, pod.metadata.name)}/log`;
    const query = { container, tailLines: String(lines), previous: previous ? "true" : undefined };
    return (await this.transport.send({ path, query })).text;
  }

  async warningEvents(namespace: string): Promise<string[]> {
    const path = this.pathOf(await this.resourceNamed("events"), namespace);
    const events = (await this.pages({ path, query: { fieldSelector: "type=Warning" } })) as ObjectOf<"Event">[];
    const timeOf = (event: ObjectOf<"Event">): number =>
      Date.parse(event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? "") || 0;
    return events
      .toSorted((a, b) => timeOf(a) - timeOf(b))
      .map(({ reason = "", involvedObject: { kind = "", name = "" } = {}, message = "" }) =>
        `${reason} ${kind}/${name}: ${message}`.replace(/\s+/g, " ").trim(),
      );
  }

  exec(namespace: string, pod: string, command: readonly string[], options: RunOptions = {}): Promise<string> {
    const stdin = (options.input ?? options.inputFile) === undefined ? [] : ["--stdin"];
    return this.kubectl(["exec", "--namespace", namespace, ...stdin, pod, "--", ...command], options);
  }

  /** Not part of `Kube`, so that the fake can stand in for all that the product calls. */
  async kubectl(args: readonly string[], options: RunOptions = {}): Promise<string> {
    return run(await tool("kubectl"), args, { timeoutSeconds: 30, ...options, env: this.env });
  }

  /** CRDs are installed while a client lives, so a type that is not known is asked for again. */
  private async resource(type: string, find: (all: readonly ApiResource[]) => ApiResource | undefined) {
    const found = find(this.resources) ?? find(await this.discover());
    if (!found) throw new CoppiceError(`The API of ${this.name} doesn't have a resource type "${type}"`);
    return found;
  }

  private resourceNamed(type: string): Promise<ApiResource> {
    return this.resource(type, (all) => findType(all, type));
  }

  private resourceOf({ apiVersion, kind }: KubeObject): Promise<ApiResource> {
    return this.resource(`${kind} in ${apiVersion}`, (all) =>
      all.find((resource) => resource.kind === kind && apiVersionOf(resource) === apiVersion),
    );
  }

  private pathOf(resource: ApiResource, namespace: string | undefined, name?: string): string {
    // An empty name would address the whole collection.
    if (name !== undefined && /^\.{0,2}$/.test(name))
      throw new CoppiceError(`A ${resource.kind} cannot be named "${name}"`);
    const isScoped = resource.namespaced && (namespace !== "*" || name !== undefined);
    const parts = [
      ...(isScoped ? ["namespaces", namespace || this.namespace] : []),
      resource.plural,
      ...(name === undefined ? [] : [name]),
    ];
    return [rootOf(resource), ...parts.map(encodeURIComponent)].join("/");
  }

  /** A 404 that names no object means that a type, or a version of it, has gone since discovery. */
  private readonly forgetStaleTypes = (error: unknown): never => {
    if (error instanceof ApiError && error.code === 404 && !error.isMissingObject) this.resources = [];
    throw error;
  };

  private async read(resource: ApiResource, name: string, namespace?: string): Promise<KubeObject | undefined> {
    const path = this.pathOf(resource, namespace, required<string>(name, `The name of a ${resource.kind}`));
    const item = await this.transport.json<KubeObject>({ path }).catch(this.forgetStaleTypes).catch(unlessMissing);
    return item && received(resource, item);
  }

  private async pages(request: Request): Promise<KubeObject[]> {
    const items: KubeObject[] = [];
    let next: string | undefined;
    do {
      const query = { ...request.query, limit: "500", continue: next };
      const page = await this.transport.json<Page>({ ...request, query }).catch(this.forgetStaleTypes);
      items.push(...(page.items ?? []));
      next = page.metadata.continue;
    } while (next);
    return items;
  }

  private async write(target: KubeObject, content: Data, request: Request): Promise<Answer> {
    required<string>(target.metadata.name, `The name of a ${target.kind}`);
    return this.transport
      .send(request)
      .catch(this.forgetStaleTypes)
      .catch((error: unknown) => {
        if (!(error instanceof ApiError)) throw error;
        const message = target.kind === "Secret" ? withoutSecretContent(error.message, content) : error.message;
        throw new ApiError(`${nameOf(target)}: ${message}`, error.code, error.isMissingObject);
      });
  }
}
