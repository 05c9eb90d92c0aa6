// A Kube in memory, and a way to make any one call of a run fail or be its last.
import { apiVersionOf, findType } from "../../lib/kube/discovery";
import { ApiError, forEachThenReport, isRefusal } from "../../lib/kube/errors";
import type { ApiResource, Kube } from "../../lib/kube/types";
import { forApply, groupOf, nameOf } from "../../lib/objects";
import { PermanentError } from "../../lib/progress";

export interface Fault {
  /** Counted from 1 in each run. */
  readonly at: number;
  /** Whether the call has taken effect by then. */
  readonly when: "before" | "after";
  /** `fail` throws once, and the process goes on. After `kill`, it runs no more code, not even a `finally`. */
  readonly how: "fail" | "kill";
}

// Each use of a global is slow in Jest's sandbox, so what runs for every call does without lib's own versions of these.
const { isArray } = Array;
const isData = (value) => typeof value === "object" && value !== null && !isArray(value);
const idOf = ({ kind, metadata }) => `${kind}/${metadata.namespace ?? ""}/${metadata.name}`;
const typeOf = (item) => (item.apiVersion.includes("/") ? `${item.kind}.${groupOf(item)}` : item.kind);

const never = () => new Promise(() => {});

/** Counts the calls of one process to all the fakes that share it. */
export class Calls {
  /** The calls of the latest run. */
  made: { text: string; writes: boolean }[] = [];
  /** Runs after each write. This is where controllers act. */
  afterWrite = () => {};
  private fault?: Fault;
  private isDead = false;
  private onKill = () => {};

  /** Runs `work` as one process. `work` must wait for nothing but fakes and the fake clock. */
  async run(work, fault?: Fault): Promise<{ outcome: "done" | "failed" | "killed"; error?: Error }> {
    Object.assign(this, { made: [], fault, isDead: false });
    const result = await new Promise((resolve) => {
      this.onKill = () => resolve({ outcome: "killed" });
      work().then(
        () => resolve({ outcome: "done" }),
        (error) => resolve({ outcome: "failed", error }),
      );
    });
    // Branches that ran side by side end with their process, at their next call.
    this.isDead = true;
    await new Promise((resolve) => setImmediate(resolve));
    Object.assign(this, { fault: undefined, isDead: false });
    return result;
  }

  /** Every fault that a run with these calls can meet. For a read, before and after are the same. */
  faults(hows: Fault["how"][] = ["fail", "kill"]): (Fault & { text: string })[] {
    return this.made.flatMap(({ text, writes }, index) =>
      (writes ? ["before", "after"] : ["before"]).flatMap((when) =>
        hows.map((how) => ({ at: index + 1, when, how, text: `${how} ${when} call ${index + 1}, ${text}` })),
      ),
    );
  }

  /** `effect` must be synchronous, so that a call is all or nothing. */
  async make(text: string, writes: boolean, effect) {
    if (this.isDead) return never();
    const fault = this.made.push({ text, writes }) === this.fault?.at ? this.fault : undefined;
    let result;
    try {
      if (fault?.when !== "before") result = effect();
    } catch (error) {
      if (!fault) throw error;
    }
    if (writes) this.afterWrite();
    if (!fault) return result;
    if (fault.how === "fail") throw new Error(`connection reset during ${text}`);
    this.isDead = true;
    this.onKill();
    return never();
  }
}

export function resource(apiVersion: string, kind: string, namespaced = true): ApiResource {
  const version = apiVersion.split("/").at(-1);
  return { group: groupOf({ apiVersion }), version, kind, plural: `${kind.toLowerCase()}s`, aliases: [], namespaced };
}

const BUILT_IN = [
  ...["Namespace", "Node", "PersistentVolume"].map((kind) => resource("v1", kind, false)),
  ...["Secret", "ConfigMap", "Pod", "Service", "PersistentVolumeClaim", "Event"].map((kind) => resource("v1", kind)),
  ...["Job", "CronJob"].map((kind) => resource("batch/v1", kind)),
  ...["Deployment", "DaemonSet"].map((kind) => resource("apps/v1", kind)),
];

function mergePatch(target, patch) {
  if (!isData(patch)) return patch;
  const result = isData(target) ? { ...target } : {};
  for (const key in patch)
    if (patch[key] === null) delete result[key];
    else if (patch[key] !== undefined) result[key] = mergePatch(result[key], patch[key]);
  return result;
}

const matches = (labels = {}, selector = "") =>
  selector
    .split(",")
    .filter(Boolean)
    .map((term) => term.split("="))
    .every(([key, value]) => key in labels && (value === undefined || labels[key] === value));

let nextUid = 1;

/**
 * An API server's storage, with finalizers and background garbage collection. Its methods are not counted as calls,
 * so they serve to set a scene and to write controllers. A stored object is replaced, and never changed.
 */
export class Store {
  objects = new Map();
  /** Rises with each change. */
  revision = 0;
  /** May throw, as a webhook or a policy does. */
  admit: (operation: "CREATE" | "DELETE", item) => void = () => {};

  all(kind?: string) {
    const found = [];
    for (const item of this.objects.values()) if (!kind || item.kind === kind) found.push(item);
    return found;
  }

  find = (item) => this.objects.get(idOf(item));

  create(item) {
    const { namespace } = item.metadata;
    if (this.find(item)) throw new ApiError(`${nameOf(item)} already exists`, 409);
    if (namespace && !this.objects.has(`Namespace//${namespace}`))
      throw new ApiError(`namespaces "${namespace}" not found`, 404, true);
    this.admit("CREATE", item);
    return this.put(
      mergePatch(item, { metadata: { uid: `uid-${nextUid++}`, generation: 1, deletionTimestamp: null } }),
    );
  }

  patch(item, patch) {
    const found = this.find(item);
    if (!found) throw new ApiError(`${nameOf(item)} not found`, 404, true);
    return this.put(mergePatch(found, patch));
  }

  delete(item) {
    const found = this.find(item);
    if (!found || found.metadata.deletionTimestamp) return;
    this.admit("DELETE", found);
    this.patch(found, { metadata: { deletionTimestamp: "2026-01-01T00:00:00Z" } });
  }

  put(item) {
    const { deletionTimestamp, finalizers, uid, name } = item.metadata;
    this.revision++;
    if (!deletionTimestamp || finalizers?.length) {
      this.objects.set(idOf(item), item);
      return item;
    }
    this.objects.delete(idOf(item));
    for (const other of this.all()) {
      const { ownerReferences, namespace } = other.metadata;
      const isOrphan = ownerReferences?.length === 1 && ownerReferences[0].uid === uid;
      if (isOrphan || (item.kind === "Namespace" && namespace === name)) this.delete(other);
    }
    return item;
  }
}

/** A list of objects takes a call for each, as with the real client. An apply merges: it never removes a field. */
export class FakeKube implements Kube {
  readonly store = new Store();
  readonly kubeconfig: string;
  readonly env = {};
  isUp = () => true;
  /** Answers `exec`, synchronously. */
  onExec: (namespace, pod, command, options) => string = (_, pod) => {
    throw new Error(`pods "${pod}" not found`);
  };
  /** Answers `podLog`, synchronously. */
  onLog: (pod, options) => string = () => "";
  private resources = [...BUILT_IN];
  private crds = [];
  private types = new Map();

  constructor(
    readonly name: string,
    readonly calls = new Calls(),
  ) {
    this.kubeconfig = name;
    for (const namespace of ["default", "kube-system"])
      this.store.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  }

  /** Serves a type, as a CRD with these labels would. */
  define(type: ApiResource, labels = {}) {
    const name = `${type.plural}.${type.group}`;
    if (this.crds.some((crd) => crd.name === name)) return;
    this.resources.push(type);
    this.crds.push({ name, labels });
  }

  /** Takes on what another holds, which is quicker than building the same scene again. */
  copyFrom(other: FakeKube) {
    this.store.objects = new Map(other.store.objects);
    Object.assign(this, { resources: [...other.resources], crds: [...other.crds], types: new Map(other.types) });
  }

  /** One request. Programs that are made of requests, such as the fake clusterctl, use it too. */
  request(verb: string, what: string, effect) {
    return this.calls.make(`${verb} ${what} in ${this.name}`, verb !== "read", () => {
      if (!this.isUp()) throw new Error(`Cannot reach ${this.name}: connection refused`);
      return effect();
    });
  }

  private typeNamed(type: string) {
    const found = this.types.get(type) ?? findType(this.resources, type);
    if (!found) throw new Error(`The API of ${this.name} doesn't have a resource type "${type}"`);
    this.types.set(type, found);
    return found;
  }

  private placed(item) {
    const namespace = this.typeNamed(typeOf(item)).namespaced ? (item.metadata.namespace ?? "default") : undefined;
    return namespace === item.metadata.namespace ? item : { ...item, metadata: { ...item.metadata, namespace } };
  }

  list(types, { namespace = "default", selector } = {}) {
    return this.request("read", types.includes(",") ? "several types" : types, () =>
      types.split(",").flatMap((name) => {
        const type = this.typeNamed(name);
        return this.store
          .all(type.kind)
          .filter(({ metadata }) => !type.namespaced || namespace === "*" || metadata.namespace === namespace)
          .filter((item) => groupOf(item) === type.group && (!selector || matches(item.metadata.labels, selector)));
      }),
    );
  }

  get(type, name, namespace) {
    return this.request("read", `${type} ${name}`, () => {
      const found = this.typeNamed(type);
      return this.store.find(
        this.placed({ apiVersion: apiVersionOf(found), kind: found.kind, metadata: { name, namespace } }),
      );
    });
  }

  async live(objects) {
    if (objects.length === 0) return [];
    return this.request("read", objects.map(nameOf).join(", "), () =>
      objects.flatMap((item) => this.store.find(this.placed(item)) ?? []),
    );
  }

  crdNames(selector) {
    return this.request("read", "CRDs", () =>
      this.crds.filter(({ labels }) => matches(labels, selector)).map(({ name }) => name),
    );
  }

  apply(objects, { dryRun } = {}) {
    return forEachThenReport(objects, (wanted) =>
      this.request("apply", nameOf(wanted), () => {
        const item = this.placed(forApply(wanted));
        if (this.store.find(item)) return dryRun || this.store.patch(item, item);
        return dryRun ? this.store.admit("CREATE", item) : this.store.create(item);
      }),
    );
  }

  preview(wanted) {
    const item = this.placed(forApply(wanted));
    return this.request("read", `a dry run of ${nameOf(item)}`, () => mergePatch(this.store.find(item), item));
  }

  async applyThroughWebhooks(objects) {
    await this.apply(objects).catch((error) => {
      throw isRefusal(error) ? new PermanentError(error.message) : error;
    });
  }

  async patch(target, patch, { dryRun, subresource } = {}) {
    const { status, ...rest } = patch;
    await this.request("patch", nameOf(target), () =>
      this.store.patch(this.placed(target), dryRun ? {} : subresource ? { status } : rest),
    );
  }

  delete(objects) {
    return forEachThenReport(objects, (item) =>
      this.request("delete", nameOf(item), () => this.store.delete(this.placed(item))),
    );
  }

  checkReady = () => this.request("read", "readiness", () => {});

  discover = () => this.request("read", "discovery", () => [...this.resources]);

  logs = (deployment) => this.request("read", `the log of ${nameOf(deployment)}`, () => "");

  podLog = (pod, options) => this.request("read", `the log of ${nameOf(pod)}`, () => this.onLog(pod, options));

  warningEvents = () => this.request("read", "events", () => []);

  exec = (namespace, pod, command, options = {}) =>
    this.request("exec", `${command[0]} on ${pod}`, () => this.onExec(namespace, pod, command, options));
}
