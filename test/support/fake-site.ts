// Docker, kind, a management cluster and the Cluster API controllers in both. The controllers act at once and do the
// harm that the real ones would: they replace a Machine that is missing, and destroy the server of one that is deleted.
import { COMPONENT_LABEL, nameOf, object } from "../../lib/objects";
import { CLUSTERCTL_LABEL, clusterctlMove, DELETE_FOR_MOVE } from "./fake-clusterctl";
import { Calls, FakeKube, resource } from "./fake-kube";

const CORE = "cluster.x-k8s.io/v1beta2";
const INFRASTRUCTURE = `infrastructure.${CORE}`;
const TYPES = [
  ...["Cluster", "MachineDeployment", "MachineHealthCheck", "Machine"].map((kind) => resource(CORE, kind)),
  ...["DevCluster", "DevMachine", "DevMachineTemplate"].map((kind) => resource(INFRASTRUCTURE, kind)),
  ...["KubeadmConfig", "KubeadmConfigTemplate"].map((kind) => resource(`bootstrap.${CORE}`, kind)),
  resource(`controlplane.${CORE}`, "KubeadmControlPlane"),
];
/** Workers first, as a Cluster is deleted. */
const POOLS = ["MachineDeployment", "KubeadmControlPlane"];
const FINALIZED = ["Cluster", ...POOLS, "Machine", "DevMachine"];
const finalizers = ["cluster.x-k8s.io"];

const isDeleting = (item) => item.metadata.deletionTimestamp !== undefined;
const ownedBy = ({ kind, metadata: { name, uid } }) => [{ kind, name, uid }];
const childrenOf = (store, owner) =>
  store.all().filter(({ metadata }) => metadata.ownerReferences?.[0].uid === owner.metadata.uid);

export function installProviders(kube) {
  for (const type of TYPES) kube.define(type, { [CLUSTERCTL_LABEL]: "", "cluster.x-k8s.io/provider": "cluster-api" });
}

/** What the management cluster's admission policy denies. */
function guard(operation, item) {
  const isDenied =
    operation === "CREATE"
      ? item.kind === "Cluster" && !item.spec.paused
      : ["Cluster", "DevCluster", "KubeadmControlPlane"].includes(item.kind) &&
        !(DELETE_FOR_MOVE in (item.metadata.annotations ?? {}));
  if (isDenied) throw new Error(`the guard denied the request to ${operation} ${nameOf(item)}`);
}

export class FakeSite {
  readonly calls = new Calls();
  /** The machines that really run. */
  readonly servers = new Set<string>();
  /** What must never happen, as it happens. */
  readonly harm = new Set<string>();
  readonly management = new FakeKube("management", this.calls);
  /** Undefined while kind does not exist. */
  bootstrap?: FakeKube;
  private isBuilt = false;
  private hasControlPlane = false;
  private isKindFinished = true;
  private made = 0;

  constructor(readonly name: string) {
    this.bootstrap = new FakeKube("bootstrap", this.calls);
    for (const kube of [this.bootstrap, this.management]) installProviders(kube);
    this.management.isUp = () => this.hasControlPlane;
    this.management.store.admit = guard;
    this.calls.afterWrite = () => this.reconcile(false);
  }

  /** Builds a cluster in the bootstrap cluster. Any machine that is made after this is one too many. */
  provision(objects) {
    const { store } = this.bootstrap;
    const ca = object("v1", "Secret", { name: `${this.name}-ca`, namespace: this.name });
    for (const item of [...objects, ca]) if (!store.find(item)) store.create(item);
    this.reconcile(false);
    this.isBuilt = true;
  }

  copy() {
    const { name, isBuilt, isKindFinished, hasControlPlane, made } = this;
    const site = Object.assign(new FakeSite(name), { isBuilt, isKindFinished, hasControlPlane, made });
    Object.assign(site, { servers: new Set(this.servers), harm: new Set(this.harm) });
    site.management.copyFrom(this.management);
    if (this.bootstrap) site.bootstrap.copyFrom(this.bootstrap);
    else site.bootstrap = undefined;
    return site;
  }

  get sides() {
    return [this.bootstrap, this.hasControlPlane && this.management].filter((side) => side);
  }

  /** The sides whose controllers act on the Cluster. */
  get liveIn() {
    return this.sides.filter(({ store }) => this.clusterIn(store) && !this.clusterIn(store).spec.paused);
  }

  private clusterIn = (store) => store.objects.get(`Cluster/${this.name}/${this.name}`);

  /** Lets time pass: a Cluster's deletion takes a step. */
  tick = () => this.reconcile(true);

  /** Stands in for `attempt` of lib/process. */
  async attempt(program, args) {
    const flag = (name) => args[args.indexOf(name) + 1];
    const sideAt = (name) => this[flag(name)];
    const line = [program, ...args].join(" ");
    try {
      if (program === "clusterctl")
        await clusterctlMove(sideAt("--kubeconfig"), sideAt("--to-kubeconfig"), flag("--namespace"));
      else if (/^kind (create|delete)|touch/.test(line))
        await this.calls.make(`${program} ${args[0]}`, true, () => this.changeKind(args[0]));
      return { code: 0, stdout: this.outputOf(line), stderr: "" };
    } catch (error) {
      return { code: 1, stdout: "", stderr: error.message };
    }
  }

  private changeKind(verb) {
    this.isKindFinished = verb === "exec";
    if (verb === "create") this.bootstrap = new FakeKube("bootstrap", this.calls);
    if (verb !== "delete") return;
    if (this.servers.size > 0 && !this.liveIn.includes(this.management))
      this.harm.add("kind was deleted while nothing else was in charge of the machines");
    this.bootstrap = undefined;
  }

  private outputOf(line) {
    if (line.startsWith("docker ps"))
      return (line.includes("bootstrap") ? [this.bootstrap?.name] : [...this.servers]).join("\n");
    return line.endsWith("ls /kind") && this.isKindFinished ? "coppice-created" : "";
  }

  private reconcile(timePasses) {
    if (this.liveIn.length > 1) this.harm.add("the Cluster was live on both sides");
    for (const { store } of this.sides) {
      if (timePasses) this.advanceDeletion(store);
      while (store.reconciled !== store.revision) {
        store.reconciled = store.revision;
        this.runControllers(store);
      }
    }
  }

  private advanceDeletion(store) {
    const cluster = this.clusterIn(store);
    if (!cluster || cluster.spec.paused || !isDeleting(cluster)) return;
    const [pool] = POOLS.flatMap((kind) => store.all(kind));
    if (pool) store.delete(pool);
    else store.patch(cluster, { metadata: { finalizers: null } });
  }

  private runControllers(store) {
    const cluster = this.clusterIn(store);
    const isLive = cluster && !cluster.spec.paused;
    for (const item of store.all(isLive ? undefined : "Machine")) {
      const { kind, metadata } = item;
      if (store.find(item) !== item) continue;
      // A controller adds its finalizer before it looks at the pause. Here the Machine's always wins that race.
      if (FINALIZED.includes(kind) && !isDeleting(item) && !metadata.finalizers?.length)
        store.patch(item, { metadata: { finalizers } });
      else if (!isLive) continue;
      else if (isDeleting(item)) this.finalize(store, item, cluster);
      else if (
        !metadata.ownerReferences &&
        metadata.namespace &&
        item !== cluster &&
        metadata.labels?.[COMPONENT_LABEL]
      )
        store.patch(item, { metadata: { ownerReferences: ownedBy(cluster) } });
      else if (!item.status && FINALIZED.includes(kind)) store.patch(item, { status: this.statusOf(item) });
      else if (POOLS.includes(kind) && !isDeleting(cluster) && childrenOf(store, item).length < item.spec.replicas)
        this.addMachine(store, item);
      else if (kind === "Machine" && childrenOf(store, item).length === 0) this.addServer(store, item);
    }
  }

  private statusOf({ kind, metadata }) {
    if (kind === "Machine") return { nodeRef: { name: metadata.name } };
    if (kind !== "Cluster") return { observedGeneration: 1 };
    return {
      initialization: { infrastructureProvisioned: true, controlPlaneInitialized: true },
      conditions: [{ type: "Available", status: "True" }],
    };
  }

  private addMachine(store, pool) {
    const { name, namespace } = pool.metadata;
    const role = pool.kind === "MachineDeployment" ? "deployment-name" : "control-plane";
    const labels = { "cluster.x-k8s.io/cluster-name": this.name, [`cluster.x-k8s.io/${role}`]: name };
    const metadata = { name: `${name}-${++this.made}`, namespace, labels, ownerReferences: ownedBy(pool) };
    store.create(object(CORE, "Machine", metadata, { spec: { version: (pool.spec.template ?? pool).spec.version } }));
  }

  private addServer(store, machine) {
    const { name, namespace } = machine.metadata;
    if (this.isBuilt) this.harm.add(`a machine was doubled: ${name}`);
    store.create(object(INFRASTRUCTURE, "DevMachine", { name, namespace, ownerReferences: ownedBy(machine) }));
    this.servers.add(name);
    this.hasControlPlane ||= name.includes("control-plane");
  }

  private finalize(store, item, cluster) {
    if (item.kind === "Cluster") return;
    const { name } = item.metadata;
    const children = childrenOf(store, item);
    for (const child of children) store.delete(child);
    if (children.length > 0) return;
    if (item.kind === "DevMachine" && this.servers.delete(name)) {
      if (!isDeleting(cluster) || store === this.management.store) this.harm.add(`a machine was lost: ${name}`);
      this.hasControlPlane = [...this.servers].some((server) => server.includes("control-plane"));
    }
    store.patch(item, { metadata: { finalizers: null } });
  }
}
