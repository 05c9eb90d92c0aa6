import { setTimeout as pause } from "node:timers/promises";
import { PAUSED_BY_RESTORE } from "../../components/etcd-backup/pause";
import { restoreCluster } from "../../components/etcd-backup/restore";
import { useFakeClock } from "./fake-clock";
import { FakeEtcd, SNAPSHOT } from "./fake-etcd";

/** The cluster that `start` made last. */
export let etcd: FakeEtcd;
export let logged: string[];

/** The suite must mock `node:timers/promises` and `scratchFolder` itself. */
export function useFakeRestores() {
  const { error } = console;
  useFakeClock(() => etcd.tick());
  beforeAll(() => void (console.error = (line) => logged.push(line)));
  afterAll(() => void (console.error = error));
}

export function start(size, isManagement = true) {
  etcd = new FakeEtcd(size, isManagement);
  logged = [];
  // A call takes time, so the nodes move on between two of them.
  etcd.calls.afterWrite = () => void pause(200);
  etcd.tick();
}

export function restore(fault?, reached?, more = {}) {
  const { kube, management, isManagement } = etcd;
  const cluster = { name: "prod", isManagement, infrastructure: {} };
  return etcd.calls.run(
    () =>
      restoreCluster({ cluster, kube, management, snapshot: SNAPSHOT, timeout: { seconds: 600 }, reached, ...more }),
    fault,
  );
}

export async function wait(seconds) {
  for (let passed = 0; passed < seconds; passed += 5) await pause(5000);
}

export const namesOf = ({ store }, kind) => store.all(kind).map(({ metadata }) => metadata.name);
export const liveData = () => etcd.nodes.map(({ live }) => live);
export const patchCluster = (name, patch) =>
  etcd.management.store.patch(
    etcd.management.store.all("Cluster").find(({ metadata }) => metadata.name === name),
    patch,
  );
export const pausedBy = (value) => ({
  metadata: { annotations: { [PAUSED_BY_RESTORE]: value } },
  spec: { paused: true },
});

export function joinAtFirstWrite() {
  const { afterWrite } = etcd.calls;
  etcd.calls.afterWrite = () => {
    etcd.addMachine("late");
    (etcd.calls.afterWrite = afterWrite)();
  };
}

export function deleteAtResume(...names) {
  const patch = etcd.management.patch.bind(etcd.management);
  etcd.management.patch = async (item, changes) => {
    await patch(item, changes);
    if (changes.spec.paused) return;
    for (const { store } of [etcd.kube, etcd.management])
      for (const held of store.all()) if (names.includes(held.metadata.name)) store.delete(held);
  };
}

/** All that is wrong with a cluster whose restore is over. */
export function faults() {
  const nodes = String(etcd.nodes.map(({ name }) => name));
  const checks = {
    "the snapshot's data is not served": etcd.hasSnapshotData,
    "the members have different data, or none": liveData().every((copy) => copy && copy === etcd.served),
    "the Machines are not today's": String(namesOf(etcd.management, "Machine")) === nodes,
    "the Nodes are not today's": String(namesOf(etcd.kube, "Node")) === nodes,
    "the user's pause is not the only one": String(etcd.paused) === "held",
    "a node has leftovers": etcd.nodes.every(({ unit, kept, restored }) => !unit && !restored && kept.length === 0),
  };
  return [...etcd.harm, ...Object.keys(checks).filter((text) => !checks[text])];
}
