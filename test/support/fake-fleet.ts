// A stack as it runs when all is well, in fake clusters, with the means to ask for its status.
import { isPool, wantedBy } from "../../components/cluster/machines";
import { CLUSTER_LABEL, DEPLOYMENT_LABEL, isControlPlane } from "../../components/model/kinds";
import { managementObjects, objectsInside, renderStack } from "../../components/platform/objects";
import { expectedOf } from "../../components/status/expected";
import { judgeCluster } from "../../components/status/judge";
import { observeFleet } from "../../components/status/observe";
import { selfSigned } from "../../lib/certificates";
import { base64, fingerprint } from "../../lib/data";
import { configMap, forApply, isCrd } from "../../lib/objects";
import { placeholders } from "../../lib/secrets";
import { FakeKube, resource } from "./fake-kube";
import { stackOf, upstream } from "./stacks";

export const NOW = new Date(Math.floor(Date.now() / 1000) * 1000);
export const inDays = (days) => new Date(NOW.getTime() + days * 86_400_000).toISOString();
export const holds = (...types) => types.map((type) => ({ type, status: "True" }));

function healthyStatus(item) {
  const replicas = item.spec?.replicas ?? 1;
  if (item.kind === "Deployment") return { replicas, updatedReplicas: replicas, availableReplicas: replicas };
  if (item.kind === "DaemonSet") return { desiredNumberScheduled: 2, numberAvailable: 2, updatedNumberScheduled: 2 };
  if (item.kind === "MutatingPolicy") return { conditionStatus: { ready: true } };
  if (isPool(item)) return { observedGeneration: 1, upToDateReplicas: replicas };
  return {
    conditions: holds("Ready", "Available"),
    ...(item.kind === "Certificate" && { notAfter: inDays(90), renewalTime: inDays(60) }),
  };
}

export function put(kube: FakeKube, item) {
  if (item.apiVersion.includes("."))
    kube.define(resource(item.apiVersion, item.kind, Boolean(item.metadata.namespace)));
  const spec = item.kind === "Deployment" ? { replicas: 1, ...item.spec } : item.spec;
  kube.store.put({
    status: healthyStatus(item),
    ...forApply(item),
    spec,
    metadata: { generation: 1, ...item.metadata },
  });
}

function addMachines(management: FakeKube, inside: FakeKube, pool) {
  const { namespace } = pool.metadata;
  const { replicas, version, templates } = wantedBy(pool);
  const role = isControlPlane(pool)
    ? { "cluster.x-k8s.io/control-plane": "" }
    : { [DEPLOYMENT_LABEL]: pool.metadata.name };
  for (let index = 0; index < replicas; index++) {
    const name = `${pool.metadata.name}-${index}`;
    const kind = templates[0].kind.replace("Template", "");
    const annotations = { "cluster.x-k8s.io/cloned-from-name": templates[0].name };
    put(management, {
      apiVersion: "infrastructure.cluster.x-k8s.io/v1beta2",
      kind,
      metadata: { name, namespace, annotations },
    });
    put(management, {
      apiVersion: "cluster.x-k8s.io/v1beta2",
      kind: "Machine",
      metadata: { name, namespace, labels: { [CLUSTER_LABEL]: namespace, ...role } },
      spec: { version, infrastructureRef: { kind, name } },
      status: {
        nodeRef: { name },
        conditions: holds("Ready", "EtcdMemberHealthy"),
        certificatesExpiryDate: inDays(300),
      },
    });
    put(inside, { apiVersion: "v1", kind: "Node", metadata: { name } });
  }
}

export async function fakeFleet(name, changes = {}) {
  const stack = stackOf(name, changes);
  const rendered = await renderStack(stack, upstream, placeholders);
  const clusters = [rendered.management, ...rendered.workloads];
  const management = rendered.management.cluster.name;
  const kubes = Object.fromEntries(clusters.map(({ cluster }) => [cluster.name, new FakeKube(cluster.name)]));
  const kube = kubes[management];
  const authority = await selfSigned(["ca"], [], 3650);
  const data = { "tls.crt": base64(authority.certificate), "tls.key": base64(authority.key) };
  const credentials = Object.fromEntries(
    Object.keys(kubes).map((cluster) => [
      cluster,
      { cluster, serverCa: "ca", recovery: { [`${cluster}-etcd`]: data } },
    ]),
  );
  const record = { format: 1, id: "1", direction: "forward", state: "committed", objects: [] };
  const text = JSON.stringify({ ...record, authority: fingerprint("ca") });
  put(kube, configMap({ name: "coppice-pivot", namespace: management }, { record: text }));
  for (const item of managementObjects(rendered).filter((other) => !isCrd(other))) put(kube, item);
  for (const each of clusters) {
    const inside = kubes[each.cluster.name];
    for (const item of objectsInside(each).filter((other) => !isCrd(other))) put(inside, item);
    for (const pool of each.objects.filter(isPool)) addMachines(kube, inside, pool);
  }

  const sources = { management, credentials, kubes, snapshots: () => undefined };
  const observe = (expected = expectedOf(rendered)) => observeFleet(expected, sources);
  const judge = (observations, kubeconfig?) => {
    const reports = observations.map((observation) => {
      const subject = {
        stack: "prod",
        management,
        cluster: observation.expected.cluster,
        now: NOW,
        isFluxInGit: stack.settings.flux.managedBy === "git",
      };
      return judgeCluster(subject, observation, { hasBootstrap: true, kubeconfig });
    });
    const healthy = reports.every((report) => report.healthy);
    return { format: 1, stack: "prod", time: NOW.toISOString(), healthy, clusters: reports, pending: [], findings: [] };
  };
  const find = (kind, start = "", where = kube) =>
    where.store.all(kind).find(({ metadata }) => metadata.name.startsWith(start));
  return {
    rendered,
    authority,
    kube,
    kubes,
    sources,
    observe,
    judge,
    find,
    status: async (expected?) => judge(await observe(expected)),
    change: (kind, start, patch, where = kube) => where.store.patch(find(kind, start, where), patch),
    remove: (kind, start, where = kube) => where.store.delete(find(kind, start, where)),
  };
}
