import fc from "fast-check";
import {
  encodeAnnotations,
  MARKER_LABEL,
  MAX_VALUE_BYTES,
  MAX_WRAPPED_PIECES,
  wrappedLabel,
} from "../../components/node-annotations/encoding";
import { componentOf } from "../../lib/objects";
import { labels } from "../../lib/schema";
import { annotationSets, BOUNDARIES, LONGHORN, TAKEN_LABELS } from "../support/annotations";
import { find, rendered, upstream } from "../support/stacks";
import { withUpstream } from "../support/suites";

const taken = new Set(Object.keys(TAKEN_LABELS));

test("Longhorn's annotations give exactly Sylva's labels", () => {
  expect(encodeAnnotations(LONGHORN, new Set())).toEqual({
    "node.longhorn.io/default-disks-config0": "WyB7ICJwYXRoIjoiL3Zhci9saWIvbG9uZ2hvcm4iLCAiYWxsb3dTY2hlZHVsaW5",
    "node.longhorn.io/default-disks-config1": "nIjp0cnVlfSwgeyAibmFtZSI6ImZhc3Qtc3NkLWRpc2siLCAicGF0aCI6Ii9tbn",
    "node.longhorn.io/default-disks-config2": "QvZXh0cmEiLCAiYWxsb3dTY2hlZHVsaW5nIjpmYWxzZSwgInN0b3JhZ2VSZXNlc",
    "node.longhorn.io/default-disks-config3": "nZlZCI6MTA0ODU3NjAsICJ0YWdzIjpbICJzc2QiLCAiZmFzdCIgXSB9XQ-x-x",
    "node.longhorn.io/default-node-tags": "WyJmYXN0Iiwic3RvcmFnZSJd",
    "sylva.org/annotate-node-from-label": "true",
  });
});

test("the wrapped form, which nodes keep, does not change", () => {
  expect(encodeAnnotations({ a: "???>" }, new Set())).toEqual({
    "annotation.coppice.dev/ca978112ca1bbdca": "1",
    "annotation.coppice.dev/ca978112ca1bbdca-0": "xPz8_Pg..x",
    [MARKER_LABEL]: "true",
  });
});

test("every label is legal, and no two annotations or labels share one", () => {
  const check = (annotations) => {
    const all = encodeAnnotations(annotations, taken);
    const each = Object.entries(annotations).map(
      ([key, value]) => Object.keys(encodeAnnotations({ [key]: value }, taken)).length - 1,
    );
    expect(labels.safeParse(all).error).toBeUndefined();
    expect(Object.keys({ ...all, ...TAKEN_LABELS })).toHaveLength(each.reduce((sum, count) => sum + count, 2));
  };
  fc.assert(fc.property(annotationSets, check), { seed: 1, numRuns: 300 });
  for (const length of BOUNDARIES) check({ a: "v".repeat(length), a0: "?".repeat(length) });
});

test("the policy reads as many pieces as the largest value has", () => {
  expect(encodeAnnotations({ a: "v".repeat(MAX_VALUE_BYTES) }, taken)[wrappedLabel("a")]).toBe(
    String(MAX_WRAPPED_PIECES),
  );
});

const cluster = {
  nodeLabels: { tier: "gold", "node-role.kubernetes.io/storage": "", "foo.kubernetes.io/x": "y" },
  nodeAnnotations: { "example.net/tags": ["a", { z: 1, b: 2 }] },
};

test.each([
  ["capm3-kubeadm", "KubeadmConfigTemplate"],
  ["capm3-rke2", "RKE2ConfigTemplate"],
  ["capm3-ck8s", "CK8sControlPlane"],
])("under %s the kubelet gets the labels that it may set, and the Machine the others", async (name, kind) => {
  const objects = await rendered(name, { cluster });
  const { machineTemplate, ...spec } = find(objects, kind).spec;
  expect(JSON.stringify(spec)).toContain("tier=gold");
  expect(JSON.stringify(spec)).toContain(`example.net/tags=${btoa('["a",{"b":2,"z":1}]').replaceAll("=", "-x")}`);
  expect(JSON.stringify(spec)).not.toMatch(/node-role.kubernetes.io\/storage|foo.kubernetes.io/);
  expect((machineTemplate ?? find(objects, "MachineDeployment").spec.template).metadata.labels).toMatchObject({
    "node-role.kubernetes.io/storage": "",
    "foo.kubernetes.io/x": "y",
  });
});

test("under ck8s the snap's own role labels survive ours", async () => {
  expect(find(await rendered("capm3-ck8s"), "CK8sControlPlane").spec.spec.extraKubeletArgs["--node-labels"]).toMatch(
    /^node-role.kubernetes.io\/control-plane=,.*k8sd.io\/role=control-plane,metal3.io\/uuid=/,
  );
});

test("a key on one pool leaves the other pools' objects as they were", async () => {
  const others = async (nodeAnnotations) =>
    (await rendered("capd", { cluster: { ...cluster, workers: { gpu: { nodeAnnotations } } } })).filter(
      (item) => componentOf(item) === "cluster" && !item.metadata.name.includes("gpu"),
    );
  expect(await others({ "example.net/tags0": "x" })).toEqual(await others({}));
});

withUpstream("with the upstream releases", () => {
  const hasKyverno = (objects) => objects.some(({ metadata }) => metadata.namespace === "kyverno");

  test("Kyverno is installed only for annotations that travel as labels, and sees Nodes and kubelets", async () => {
    const objects = await rendered("capd", { cluster }, upstream);
    const { resourceFilters, excludeGroups } = find(objects, "ConfigMap", "kyverno").data;
    expect([/\[Node[,/]/.test(resourceFilters), resourceFilters.includes("[Event,*,*]"), excludeGroups]).toEqual([
      false,
      true,
      "",
    ]);
    expect(hasKyverno(await rendered("capd", { cluster: { nodeLabels: cluster.nodeLabels } }, upstream))).toBe(false);
  });

  test("machine mode has Cluster API copy exactly the declared keys, with no Kyverno", async () => {
    const objects = await rendered("capd", { cluster: { ...cluster, nodeMetadata: "machine" } }, upstream);
    expect(hasKyverno(objects)).toBe(false);
    expect(find(objects, "Deployment", "capi-controller").spec.template.spec.containers[0].args.slice(-2)).toEqual([
      "--additional-sync-machine-labels=^foo\\.kubernetes\\.io/x$,^tier$",
      "--additional-sync-machine-annotations=^example\\.net/tags$",
    ]);
  });
});
