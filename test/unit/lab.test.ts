import { findStackFile, readConfig } from "../../components/platform/project";
import { fitToLab } from "../../lab/fit";
import { GATEWAY } from "../../lab/paths";
import { forLab } from "../../lab/site";

const shipped = (name) => readConfig(findStackFile(name));

test("leaves a stack on Docker as it is", () => {
  expect(fitToLab(shipped("capd"))).toEqual({ config: shipped("capd"), notes: [] });
});

test("cuts a stack for real machines to fit, and says how", () => {
  const written = shipped("capo-kubeadm");
  const inside = { kustomization: { url: `http://${GATEWAY}/units.git` } };
  written.cluster.units = { inside, outside: { kustomization: { url: "https://git.example.net/units.git" } } };
  const { config, notes } = fitToLab(written);
  expect(config.cluster).toMatchObject({
    protect: false,
    controlPlane: { replicas: 1 },
    workers: { default: { replicas: 1 } },
  });
  expect(config.cluster.units).toEqual({ inside });
  expect(config.cluster.backup).toBeUndefined();
  expect(Object.keys(config.secrets)).toEqual(["openstack"]);
  expect(notes.map((note) => note.split(" ")[0])).toEqual(
    ["protect", "controlPlane", "workers.default", "backup", "units.outside"].map((key) => `cluster.${key}`),
  );
});

test("gives a cluster on OpenStack the rules for Calico, ahead of the patches that it inherits", () => {
  const own = { patch: "kind: Cluster" };
  const { workloadClusters } = forLab({
    cluster: { infrastructure: "capo" },
    workloadClusterDefaults: { infrastructure: "capo", patches: [own] },
    workloadClusters: { edge: null },
  });
  const { capo, patches } = workloadClusters.edge;
  expect(capo.allowAllInClusterTraffic).toBe(false);
  expect(JSON.parse(patches[0].patch)[0].value.map(({ protocol }) => protocol)).toContain("4");
  expect(patches.slice(1)).toEqual([own]);
});
