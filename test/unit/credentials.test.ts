import { awaitCredentials } from "../../components/cluster/credentials";

test("the wait for a new cluster goes on while its condition is ahead of its status", async () => {
  const cluster = {
    kind: "Cluster",
    metadata: { name: "c" },
    status: { conditions: [{ type: "InfrastructureReady", status: "True" }] },
  };
  const kube = { get: async () => cluster, list: async () => [] };
  await expect(awaitCredentials(kube, { name: "c" }, [], { seconds: 0 })).rejects.toThrow(
    "the infrastructure is not provisioned",
  );
});
