import { clusterIdentity, identityChanges } from "../../components/cluster/identity";
import { clusterObjects } from "../../components/cluster/objects";
import { stagesOf } from "../../components/cluster/stages";
import { isControlPlane } from "../../components/model/kinds";
import { fromStoredInput, toStoredInput } from "../../components/model/steps";
import { mapValues } from "../../lib/data";
import { idOf } from "../../lib/objects";
import { placeholders } from "../../lib/secrets";
import { everything, SHIPPED, stackOf } from "../support/stacks";

const objectsOf = (name, changes) => clusterObjects(stackOf(name, changes).management, placeholders);
const idsIn = (stages) => mapValues(stages, (objects) => objects.map(idOf).sort());

test.each(SHIPPED)("each object of %s is in the stage that it is rendered in, whatever their order", async (name) => {
  const objects = await objectsOf(name, everything(false));
  const [cluster, plane] = [objects.findIndex(({ kind }) => kind === "Cluster"), objects.findIndex(isControlPlane)];
  expect(idsIn(stagesOf(objects.toReversed()))).toEqual(
    idsIn({
      foundation: objects.slice(0, cluster),
      cluster: [objects[cluster]],
      controlPlane: objects.slice(cluster + 1, plane + 1),
      workers: objects.slice(plane + 1),
    }),
  );
});

test("the cloud's credentials outlive the Cluster, although a machine template names them too", async () => {
  const objects = await objectsOf("capo-kubeadm");
  const { identityRef } = objects.find(({ kind }) => kind === "OpenStackCluster").spec;
  objects.find(({ kind }) => kind === "OpenStackMachineTemplate").spec.template.spec.identityRef = identityRef;
  expect(stagesOf(objects).foundation.map(({ metadata }) => metadata.name)).toContain(identityRef.name);
});

test("a step's timeout is stored under the key, and in the place, that earlier states have", () => {
  const stored = '{"goal":"a","patience":{"seconds":1},"content":"b"}';
  const input = fromStoredInput(JSON.parse(stored));
  expect(input).toEqual({ goal: "a", timeout: { seconds: 1 }, content: "b" });
  expect(JSON.stringify(toStoredInput(input))).toBe(stored);
});

test("a stored identity with another infrastructure's empty entry is unchanged", async () => {
  const identity = clusterIdentity(await objectsOf("capd"));
  expect(identityChanges("cluster", { ...identity, "capo.network": {} }, identity)).toEqual([]);
});
