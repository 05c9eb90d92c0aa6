import { INFRASTRUCTURES } from "../../components/cluster/infrastructure";
import { toy } from "./own-infrastructure";

// The one line. In the product it is in that table's file, so all that reads the table is loaded after it.
INFRASTRUCTURES.toy = toy;

const stacks = () => import("../support/stacks");
const cluster = {
  infrastructure: "toy",
  toy: { region: "north", size: "small" },
  workers: { default: { toy: { size: "large" } } },
};
const plan = async (change) => (await import("../support/plans")).planFor("capd", { cluster }, { cluster: change });

test("a new infrastructure renders, with its provider and with what each pool inherits", async () => {
  const { find, rendered } = await stacks();
  const objects = await rendered("capd", { cluster });
  const sizeOf = (pool) => find(objects, "ToyMachineTemplate", `management-${pool}`).spec.template.spec.instanceType;
  expect(find(objects, "Cluster").spec.infrastructureRef.kind).toBe("ToyCluster");
  expect([sizeOf("control-plane"), sizeOf("default")]).toEqual(["small", "large"]);
  expect(find(objects, "Provider", "infrastructure-toy").metadata.namespace).toBe("toy-system");
  expect(JSON.stringify(objects)).not.toMatch(/docker/i);
});

test("its settings are checked", async () => {
  const { problems } = await stacks();
  expect(problems("capd", { cluster: { infrastructure: "toy" } })).toEqual(["cluster.toy.region: is required"]);
  expect(problems("capd", { cluster: { toy: {} } })).toEqual([expect.stringContaining("cluster.toy: is for toy")]);
});

test("a plan names its setting as the cause of a replacement, and refuses what it fixes for life", async () => {
  expect((await plan({ toy: { size: "medium" } })).replacements).toMatchObject([
    { pool: "control-plane", reasons: ["toy.size changed"] },
  ]);
  expect((await plan({ toy: { region: "south" } })).refusals).toEqual([
    expect.stringContaining("cluster.toy.region: cannot change"),
  ]);
});
