import { awaitCredentials } from "../../components/cluster/credentials";
import { object } from "../../lib/objects";

const cluster = (status) => object("cluster.x-k8s.io/v1beta2", "Cluster", { name: "c" }, { spec: {}, status });
const machine = (bootstrapped, deletionTimestamp) =>
  object("x/v1", "DevMachine", { name: "m", deletionTimestamp }, { spec: { backend: { docker: { bootstrapped } } } });
const provisioned = cluster({ initialization: { infrastructureProvisioned: true } });

test.each([
  [
    "its condition is ahead of its status",
    [cluster({ conditions: [{ type: "InfrastructureReady", status: "True" }] })],
    "the infrastructure is not provisioned",
  ],
  ["its first machine is still starting", [provisioned, machine(false)], "the control plane is not initialised"],
  ["that machine is being deleted", [provisioned, machine(true, "now")], "the control plane is not initialised"],
  ["that machine has started", [provisioned, machine(true)], "it went on to the Secrets"],
])("the wait for a new cluster says how far it got when %s", async (_, live, message) => {
  const list = async (types) => (types === "secrets" ? Promise.reject(new Error("it went on to the Secrets")) : live);
  const kind = { name: "c", infrastructure: "capd", distribution: "kubeadm" };
  const get = async () => live[0];
  await expect(awaitCredentials({ list, get }, kind, [], { seconds: 0 })).rejects.toThrow(message);
});
