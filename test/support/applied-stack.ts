// A stack as a finished update leaves it: Pulumi's state, and clusters in memory whose controllers start at once.
import { traitsOfKind } from "../../components/cluster/infrastructure";
import { managementObjects, objectsInside, ownObjects, renderStack } from "../../components/platform/objects";
import { base64, merge, plain, sha256 } from "../../lib/data";
import { forApply, groupOf, isCrd } from "../../lib/objects";
import { revealFrom } from "../../lib/secrets";
import { Calls, FakeKube, resource } from "./fake-kube";
import { upstream } from "./stacks";

const FOR_PULUMI = { annotations: { "pulumi.com/patchFieldManager": "coppice", "pulumi.com/patchForce": "true" } };
const READY = { conditions: [{ type: "Ready", status: "True" }] };

function runControllers({ store }) {
  for (const item of store.all().filter(({ status, kind }) => !status || kind === "Deployment")) {
    const replicas = item.spec?.replicas;
    if (item.kind === "Deployment")
      store.patch(item, { status: { replicas, updatedReplicas: replicas, availableReplicas: replicas } });
    else store.patch(item, { status: { ...READY, observedGeneration: item.metadata.generation } });
  }
}

export async function appliedStack(stack, secrets) {
  const rendered = await renderStack(stack, upstream, revealFrom(secrets));
  const calls = new Calls();
  const kubes = {};
  const state = {
    deployed: { format: 1, objects: await ownObjects(stack), protected: [], secrets: {} },
    credentials: {},
    steps: ["provision", "pivot", "gate"],
    printed: { [`${stack.management.name}/crds/flux`]: sha256(JSON.stringify(rendered.flux.filter(isCrd))) },
    applied: [],
  };
  for (const { release, objects } of rendered.providers)
    state.printed[`${stack.management.name}/crds/${release}`] = sha256(JSON.stringify(objects.filter(isCrd)));
  for (const part of [rendered.management, ...rendered.workloads]) {
    const { name, isManagement } = part.cluster;
    const kube = (kubes[name] = new FakeKube(`the cluster ${name}`, calls));
    const objects = isManagement ? managementObjects(rendered) : objectsInside(part);
    const define = ({ spec: { group, names, scope, versions } }) => {
      const version = versions.find(({ storage }) => storage).name;
      const used = objects.find(({ kind, apiVersion }) => kind === names.kind && apiVersion.startsWith(`${group}/`));
      const type = resource(used?.apiVersion ?? `${group}/${version}`, names.kind, scope === "Namespaced");
      kube.define({ ...type, plural: names.plural });
    };
    objects.filter(isCrd).forEach(define);
    kube.define(resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", false));
    state.credentials[name] = { cluster: name };
    const served = await kube.discover();
    for (const item of objects.filter((other) => !isCrd(other))) {
      if (!served.some(({ kind, group }) => kind === item.kind && group === groupOf(item)))
        kube.define(resource(item.apiVersion, item.kind, item.metadata.namespace !== undefined));
      const object = plain(merge(forApply(item), { metadata: FOR_PULUMI }));
      const { controllerFields = [] } = traitsOfKind(item.kind);
      state.applied.push({ cluster: name, object, isHandedOver: false, controllerFields });
      kube.store.put(merge(object, { metadata: { uid: base64(item.metadata.name), generation: 1 } }));
    }
    runControllers(kube);
  }
  calls.afterWrite = () => Object.values(kubes).forEach(runControllers);
  return { state, kubes, calls };
}
