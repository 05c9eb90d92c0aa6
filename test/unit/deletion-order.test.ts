// Pulumi orders deletes only by dependencies between resources that both go. One that stays links nothing.
import { scratchFolder, writeTree } from "../../lib/files";
import { registerPlatform } from "../support/mock-monitor";
import { config, secretsNamed, stackOf, upstream } from "../support/stacks";
import { withKustomize } from "../support/suites";

process.env.COPPICE_CACHE = scratchFolder();

withKustomize("an object that leaves the stack with its controller", () => {
  const registered = [];
  const units = { chart: { helm: { repository: "https://example.net", chart: "c", version: "1" } } };
  const workloadClusters = {
    edge: { infrastructure: "capd", distribution: "rke2", units },
    metal: config("capm3-kubeadm").cluster,
  };
  // This is applied after Flux's controllers, and stays.
  const directory = scratchFolder();
  writeTree(directory, {
    "webhook.yaml":
      "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: policy}}",
  });
  const flux = { directory };
  const stack = stackOf("capd", { cluster: { units }, flux, workloadClusters, secrets: secretsNamed("bmc") });
  beforeAll(() => registerPlatform(registered, stack, upstream), 120_000);

  const only = (pattern) => {
    const found = registered.filter(({ urn }) => pattern.test(urn));
    expect(found).toHaveLength(1);
    return found[0];
  };

  test.each([
    [/:Cluster::management\/edge\//, /:Deployment::.*\/rke2-control-plane-/, /edge|rke2/],
    [/:Cluster::management\/metal\//, /:Deployment::.*\/capm3-controller/, /metal|capm3/],
    [/:Cluster::management\/metal\//, /:Ironic::/, /metal|ironic/i],
    [/:HelmRelease::management\/flux-system\//, /:Deployment::.*\/helm-controller/, /chart|helm/],
    [/:HelmRelease::management\/edge\//, /:Deployment::.*\/helm-controller/, /chart|helm/],
  ])("%s is deleted before %s", (object, controller, leaving) => {
    const waiting = new Set([only(object)]);
    for (const { needs } of waiting)
      for (const other of registered) if (leaving.test(other.urn) && needs.includes(other.urn)) waiting.add(other);
    expect(waiting.has(only(controller))).toBe(true);
  });
});
