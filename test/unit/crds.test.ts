import fc from "fast-check";
import { planBetween } from "../../components/plan/plan";
import { requireCrdFit, requireCrdFitIfKnown } from "../../components/platform/crd-check";
import { ownObjects } from "../../components/platform/objects";
import { CoppiceError } from "../../lib/errors";
import { changedStacks } from "../support/generated-stacks";
import { problems, stackOf, upstream } from "../support/stacks";
import { withKustomize } from "../support/suites";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 100);

withKustomize("against the pinned CRDs", () => {
  test("any stack that validates fits them, and changes nothing when it is planned against itself", async () => {
    let valid = 0;
    const property = fc.asyncProperty(changedStacks, async ([name, changes]) => {
      let stack;
      try {
        stack = stackOf(name, changes);
      } catch (error) {
        expect(error).toBeInstanceOf(CoppiceError);
        return;
      }
      valid++;
      await requireCrdFit(stack, upstream);
      const saved = JSON.parse(JSON.stringify(await ownObjects(stackOf(name, changes))));
      const { replacements, deletions, uninstalls, changes: changed } = planBetween(saved, await ownObjects(stack));
      expect([replacements, deletions, uninstalls, changed]).toEqual([[], [], [], []]);
    });
    await fc.assert(property, { seed: 1, numRuns: RUNS, endOnFailure: true });
    expect(valid).toBeGreaterThan(RUNS / 3);
  }, 600_000);

  const patch = (kind, path, value) => ({ target: { kind }, patch: [{ op: "add", path, value }] });
  const harmless = patch("KubeadmControlPlane", "/spec/remediation", { maxRetry: 3 });

  test.each([
    [
      patch("KubeadmControlPlane", "/spec/remedy", {}),
      "KubeadmControlPlane management-control-plane, because spec.remedy is not a field",
    ],
    [patch("MachineDeployment", "/spec/replicas", "two"), "spec.replicas must be integer"],
    [patch("KubeadmConfigTemplate", "/spec/template/spec/format", "yaml"), "must be one of cloud-config, ignition"],
    [
      patch("KubeadmControlPlane", "/spec/kubeadmConfigSpec/files", [{ content: "x" }]),
      "files[0] must have required property 'path'",
    ],
    [patch("Cluster", "/apiVersion", "cluster.x-k8s.io/v1alpha4"), "must be a served version"],
  ])("the patch at fault is named (%#)", async (faulty, message) => {
    const stack = stackOf("capd", { cluster: { patches: [harmless, faulty, harmless] } });
    const error = await requireCrdFit(stack, upstream).catch((thrown) => thrown);
    expect(error.message).toMatch(/^cluster\.patches\[1\]: the API server would refuse [^\n]*$/);
    expect(error.message).toContain(message);
  });

  test("so is a patch of Flux's", async () => {
    const flux = { sync: { url: "https://example.net/x" }, patches: [patch("GitRepository", "/spec/timeout", "soon")] };
    await expect(requireCrdFit(stackOf("capd", { flux }), upstream)).rejects.toThrow(
      /^flux\.patches\[0\]: .* spec\.timeout must match/,
    );
  });

  test("so is a setting", async () => {
    expect(problems("capd", { cluster: { kubeadm: { etcdImageTag: "x".repeat(257) } } })).toHaveLength(1);
    const stack = stackOf("capd", { cluster: { kubeadm: { etcdImageTag: "x" } } });
    stack.management.settings.kubeadm.etcdImageTag = "x".repeat(257);
    await expect(requireCrdFit(stack, upstream)).rejects.toThrow(
      /^cluster\.kubeadm\.etcdImageTag: .* more than 256 characters/,
    );
  });
});

test("without the releases, a command that needs nothing else of them warns and goes on", async () => {
  const warn = jest.spyOn(console, "error").mockImplementation(() => undefined);
  const offline = () => Promise.reject(new CoppiceError("Cannot get it."));
  await requireCrdFitIfKnown(stackOf("capd"), offline);
  expect(warn.mock.calls).toEqual([["warning: the objects were not checked against the CRDs. Cannot get it."]]);
  await expect(requireCrdFit(stackOf("capd"), offline)).rejects.toThrow("Cannot get it.");
  warn.mockRestore();
});
