// A kubeadm control plane whose API serves the copy of etcd's data that a majority of its nodes has. The nodes follow a
// model of the switch script; the script itself is run in restore-script.test.ts.
import { graceSeconds, RECORD, SWITCH_SECONDS } from "../../components/etcd-backup/switch-script";
import { base64 } from "../../lib/data";
import { configMap, groupOf, object } from "../../lib/objects";
import { CONTROL_PLANE_ROLE } from "../../lib/pods";
import { Calls, FakeKube, resource, Store } from "./fake-kube";

// Each look-up of a global is slow in Jest's sandbox.
const RESTORED_BY = { "registry.k8s.io/etcd:3.5.21-0": "etcdctl", "registry.k8s.io/etcd:3.6.5-0": "etcdutl" };
const { Buffer, Date, JSON, String } = globalThis;

const CAPI = "cluster.x-k8s.io/v1beta2";
const SYSTEM = "kube-system";
const status = (type) => ({ conditions: [{ type, status: "True" }] });
const inSystem = (name) => configMap({ name, namespace: SYSTEM }, {});
const STATIC_PODS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
/** Every container of a node starts anew with other data. */
const containerOf = ({ name, live }, component) => `${component}-${name}-${live}`;
/** From before the machines were replaced, with a ConfigMap that has been deleted since. */
export const SNAPSHOT = "snapshot.db";
const PRECIOUS = configMap({ name: "precious", namespace: "default" }, {});

const keys = new WeakMap();
function keyOf(item) {
  if (keys.has(item)) return keys.get(item);
  const type = item.kind === "Node" ? "minions" : `${item.kind.toLowerCase()}s`;
  const parts = ["/registry", groupOf(item), type, item.metadata.namespace, item.metadata.name];
  return keys.set(item, parts.filter(Boolean).join("/")).get(item);
}

/** A value in etcd is only its object's place in this list, which spares thousands of runs the encoding. */
const stored = [];
const tokenOf = (item) => String(stored.push(item) - 1);

const selects = (wanted, key) => (wanted.endsWith("/") ? key.startsWith(wanted) : key === wanted);
const entriesOf = (store) => Object.fromEntries(store.all().map((item) => [keyOf(item), tokenOf(item)]));
const unquoted = (text) => Buffer.from(text.replace(/"|\\x/g, ""), "hex").toString();

export class FakeEtcd {
  image = "registry.k8s.io/etcd:3.6.5-0";
  readonly calls = new Calls();
  readonly kube = new FakeKube("prod", this.calls);
  readonly management: FakeKube;
  readonly nodes;
  /** What must never happen, as it happens. */
  readonly harm = new Set<string>();
  /** Whether etcd fails to start on restored data. */
  rejectsRestored = false;
  private readonly files = {};
  private readonly copies = new Map([["original", this.kube.store]]);
  private revisionSeen;
  private scratch;
  private isScratchRunning = false;

  constructor(
    size: number,
    readonly isManagement = true,
  ) {
    this.management = isManagement ? this.kube : new FakeKube("management", this.calls);
    for (const kind of ["Cluster", "Machine"]) this.management.define(resource(CAPI, kind));
    this.nodes = Array.from({ length: size }, (_, index) => ({ name: `node-${index}`, live: "original", kept: [] }));
    for (const name of ["prod", "running", "held"]) {
      this.management.store.create(object("v1", "Namespace", { name }));
      const body = { spec: name === "held" ? { paused: true } : {}, status: status("Available") };
      this.management.store.create(object(CAPI, "Cluster", { name, namespace: name }, body));
    }
    const gone = this.addMachine("gone");
    this.kube.store.create(PRECIOUS);
    this.files[SNAPSHOT] = entriesOf(this.kube.store);
    for (const item of [...gone, PRECIOUS]) for (const { store } of [this.kube, this.management]) store.delete(item);
    for (const { name } of this.nodes) this.addMachine(name);
    this.kube.isUp = () => this.served !== undefined;
    this.kube.onExec = (_, pod, command, options) => this.exec(pod, command, options);
  }

  addMachine(name) {
    const labels = { "cluster.x-k8s.io/control-plane": "", [CONTROL_PLANE_ROLE]: "" };
    const ready = { status: { ...status("Ready"), nodeRef: { name } } };
    return [
      this.management.store.create(object(CAPI, "Machine", { name, namespace: "prod", labels }, ready)),
      this.kube.store.create(object("v1", "Node", { name, labels }, ready)),
    ];
  }

  get served() {
    const hasQuorum = (copy) => this.nodes.filter((node) => node.live === copy).length > this.nodes.length / 2;
    return [...this.copies.keys()].find((copy) => hasQuorum(copy) && (copy === "original" || !this.rejectsRestored));
  }

  get paused() {
    return this.management.store.all("Cluster").flatMap(({ spec, metadata }) => (spec.paused ? [metadata.name] : []));
  }

  get hasSnapshotData() {
    return this.kube.store.find(PRECIOUS) !== undefined;
  }

  /** What an earlier release leaves on each node when it is killed after setting the timers. */
  armAsEarlierRelease(seconds) {
    const id = `${RECORD}-earlier`;
    this.addCopy(id, { ...entriesOf(this.kube.store), marker: tokenOf(inSystem(id)) });
    for (const node of this.nodes)
      Object.assign(node, {
        restored: id,
        unit: { id, step: "swap", at: Date.now() + seconds * 1000, hasTimer: true },
      });
  }

  /** A way to a node that needs no API. It knows only the script's way back. */
  shellOn = (node) => ({
    async run(script) {
      if (!script.endsWith("swap.sh old")) throw new Error(`unknown script ${script}`);
      Object.assign(node, { restored: node.live, live: node.kept.pop(), unit: undefined });
    },
  });

  /** Lets the kubelets, the nodes' units and Cluster API act. */
  tick() {
    for (const node of this.nodes) if (node.unit && Date.now() >= node.unit.at) this.advance(node, node.unit);
    if (this.served) this.runKubelets(this.copies.get(this.served));
    if (!this.management.isUp() || this.paused.includes("prod")) return;
    if (this.nodes.some(({ unit }) => unit && unit.step !== "listen"))
      this.harm.add("Cluster API ran while a node could still change its data");
    if (this.nodes.some(({ live }) => live !== this.served))
      this.harm.add("Cluster API replaced the Machine of a member that was down");
  }

  private runKubelets(store) {
    const hasNews = this.nodes.some(({ reported, live }) => reported !== live);
    if (store === this.kube.store && store.revision === this.revisionSeen && !hasNews) return;
    Object.assign(this.kube, { store });
    for (const node of this.nodes)
      if (!store.objects.has(`Pod/${SYSTEM}/etcd-${node.name}`) || node.reported !== node.live)
        this.report(store, node);
    for (const pod of store.all("Pod")) if (!pod.status) store.put({ ...pod, status: status("Ready") });
    this.isScratchRunning = store.objects.has(`Pod/${SYSTEM}/coppice-restore-etcd`);
    this.revisionSeen = store.revision;
  }

  private report(store, node) {
    const { name } = node;
    const command = [`--name=${name}`, `--initial-advertise-peer-urls=https://${name}`, "--data-dir=/var/lib/etcd"];
    for (const component of STATIC_PODS)
      store.put({
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name: `${component}-${name}`, namespace: SYSTEM, labels: { tier: "control-plane" } },
        spec: { containers: [{ command, image: this.image }] },
        status: {
          ...status("Ready"),
          containerStatuses: [{ containerID: `containerd://${containerOf(node, component)}` }],
        },
      });
    node.reported = node.live;
  }

  private advance(node, unit) {
    const next = (step, seconds) => Object.assign(unit, { step, at: Date.now() + seconds * 1000 });
    const store = node.isCutOff ? undefined : this.copies.get(this.served);
    const record = store?.find(inSystem(RECORD))?.data;
    if (unit.step === "listen" && store) {
      if (record?.id !== unit.id) node.unit = undefined;
      else if (record.order === "switch") next("swap", graceSeconds(this.nodes.length) + (node.lag ?? 0));
      else node.isListening = true;
    } else if (unit.step === "swap") {
      if (node.reboots) return void (node.unit = undefined);
      node.kept.push(node.live);
      Object.assign(node, { live: undefined, incoming: node.restored, restored: undefined });
      if (!node.incoming) this.harm.add("a node was left without data");
      next("start", 3);
    } else if (unit.step === "start") {
      Object.assign(node, { live: node.incoming, isCutOff: node.missesRestored });
      if (this.nodes.length > 1 && !unit.hasTimer) node.unit = undefined;
      Object.assign(next("watch", 1), { deadline: Date.now() + SWITCH_SECONDS * 1000 });
    } else if (unit.step === "watch") {
      if (store && this.served === unit.id) node.unit = undefined;
      else if (Date.now() > unit.deadline) {
        Object.assign(node, { restored: node.live, live: node.kept.pop(), unit: undefined, isCutOff: false });
        if (!node.live) this.harm.add("a node was left without data");
      }
    }
  }

  private addCopy(id, entries) {
    const store = new Store();
    for (const value of Object.values(entries)) store.put(stored[value]);
    this.copies.set(id, store);
  }

  private exec(pod, command, options) {
    if (!this.kube.store.objects.has(`Pod/${SYSTEM}/${pod}`)) throw new Error(`pods "${pod}" not found`);
    const node = this.nodes.find(({ name }) => pod.endsWith(name));
    if (!node) return this.scratchEtcdctl(command, options);
    if (command[0] === "nsenter") return this.shell(node, command.at(-1), options) ?? "";
    if (command[2] === "restore") {
      if (command[0] !== RESTORED_BY[this.image]) throw new Error(`${command[0]} of ${this.image} cannot restore`);
      return this.restoreSnapshot(node, command.join(" ")) ?? "";
    }
    if (node.live !== this.served) throw new Error("context deadline exceeded");
    if (command.includes("health")) return "";
    const wanted = command.find((arg) => arg.startsWith("/registry/"));
    const kvs = this.kube.store
      .all()
      .filter((item) => selects(wanted, keyOf(item)))
      .map((item) => ({ key: base64(keyOf(item)), value: base64(tokenOf(item)) }));
    return JSON.stringify({ header: { revision: 1 }, kvs });
  }

  private restoreSnapshot(node, line) {
    const id = /--initial-cluster-token=(\S+)/.exec(line)?.[1];
    if (id ? node.restored : this.scratch) throw new Error("data-dir not empty");
    if (!id) return void (this.scratch = { ...node.upload });
    this.addCopy(id, node.upload);
    node.restored = id;
  }

  private scratchEtcdctl(command, { input = "" }) {
    if (command[1] === "txn")
      for (const [verb, ...args] of input.split("\n").map((line) => line.split(" "))) {
        if (verb === "put") this.scratch[unquoted(args[0])] = unquoted(args[1]);
        if (verb === "del") for (const key in this.scratch) if (selects(args.at(-1), key)) delete this.scratch[key];
      }
    return "";
  }

  private shell(node, script, { inputFile, outputFile }) {
    const removed = /rm -rf ([^;]*)/.exec(script)?.[1] ?? "";
    const isAll = removed.endsWith("coppice-restore");
    if (node === this.nodes[0] && (isAll || removed.includes("scratch"))) {
      if (this.isScratchRunning) this.harm.add("the folder of a running etcd was deleted");
      this.scratch = undefined;
    }
    if (isAll || removed.includes("restored")) {
      if (node.unit) this.harm.add("the files of a running switch were deleted");
      Object.assign(node, { restored: undefined, isListening: false, kept: isAll ? [] : node.kept });
    }
    if (inputFile) node.upload = this.files[inputFile];
    if (outputFile) this.files[outputFile] = this.scratch;
    if (script.startsWith("systemd-run")) node.unit = { id: /--unit=(\S+)/.exec(script)[1], step: "listen", at: 0 };
    if (script.startsWith("systemctl list-units"))
      return node.unit && `${node.unit.id}.service loaded active running\n`;
    if (script === "crictl ps --quiet") return STATIC_PODS.map((item) => `${containerOf(node, item)}\n`).join("");
    if (script.endsWith("listening") && !node.isListening) throw new Error("No such file or directory");
  }
}
