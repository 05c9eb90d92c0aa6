// What Cluster API and its providers make of a rendering: the objects with their defaults, and machines with their clones.
import { asPool, isPool, wantedBy } from "../../components/cluster/machines";
import { isControlPlane } from "../../components/model/kinds";
import { merge, plain } from "../../lib/data";
import { componentOf } from "../../lib/objects";

const BORN = "2026-06-01T00:00:00Z";

/** What each provider's CRD and webhook add to a control plane's spec. */
const DEFAULTS = {
  KubeadmControlPlane: {},
  RKE2ControlPlane: {
    agentConfig: { format: "cloud-config", additionalUserData: {}, kubelet: {} },
    privateRegistriesConfig: {},
    serverConfig: { etcd: { backupConfig: {} } },
    machineTemplate: { spec: { deletion: { nodeDeletionTimeoutSeconds: 10 } } },
  },
  CK8sControlPlane: { spec: { snapstoreProxyScheme: "http", initConfig: {}, controlPlane: { cloudProvider: "" } } },
};

/** A Go type drops an empty string. */
const stored = (item) =>
  JSON.parse(JSON.stringify(item, (key, value) => (key === "content" && value === "" ? undefined : value)));

function configOf({ kind, spec }, index) {
  if (kind === "CK8sControlPlane") return { ...spec.spec, version: spec.version };
  if (kind === "RKE2ControlPlane") return { ...spec, serverConfig: undefined, version: undefined, replicas: undefined };
  const { initConfiguration, joinConfiguration, ...rest } = spec.kubeadmConfigSpec;
  const shared = merge(rest, { clusterConfiguration: { featureGates: { ControlPlaneKubeletLocalMode: true } } });
  const joined = { ...joinConfiguration, controlPlane: {}, discovery: { bootstrapToken: { token: "a.b" } } };
  return merge(shared, index === 0 ? { initConfiguration } : { joinConfiguration: joined });
}

function applied(item) {
  const defaulted = stored({ ...item, spec: merge(DEFAULTS[item.kind], item.spec) });
  const metadata = { generation: 1, annotations: { "pulumi.com/patchFieldManager": "coppice" } };
  return merge(defaulted, { metadata, status: { observedGeneration: 1, upToDateReplicas: item.spec?.replicas } });
}

/** One machine, as a rendering's pool makes it, with its two clones. */
export function machine(objects, poolName, index, { ready = true, node = true, upToDate = true } = {}) {
  const pool = applied(objects.find((item) => isPool(item) && item.metadata.name === poolName));
  const { namespace } = pool.metadata;
  const name = `${poolName}-${index}`;
  const { version, templates } = wantedBy(pool);
  const isPlane = isControlPlane(pool);
  const clone = (kind, template, spec?) => ({
    apiVersion: "example.net/v1",
    kind,
    metadata: { name, namespace, annotations: { "cluster.x-k8s.io/cloned-from-name": template?.name } },
    spec,
  });
  const labels = {
    "cluster.x-k8s.io/cluster-name": namespace,
    ...(isPlane ? { "cluster.x-k8s.io/control-plane": "" } : { "cluster.x-k8s.io/deployment-name": poolName }),
  };
  const annotations = {
    "controlplane.cluster.x-k8s.io/rke2-server-configuration": JSON.stringify(pool.spec.serverConfig),
  };
  const condition = (type, holds) => ({ type, status: holds ? "True" : "False" });
  const conditions = [
    condition("Ready", ready && node),
    ...(pool.kind === "CK8sControlPlane" ? [] : [condition("UpToDate", upToDate)]),
  ];
  return plain([
    {
      apiVersion: "cluster.x-k8s.io/v1beta2",
      kind: "Machine",
      metadata: { name, namespace, labels, annotations, creationTimestamp: BORN },
      spec: {
        version,
        failureDomain: asPool(pool).spec.template?.spec.failureDomain,
        infrastructureRef: { kind: "Server", name },
        bootstrap: { configRef: { kind: "Config", name } },
      },
      status: { conditions, nodeRef: node ? { name } : undefined },
    },
    clone("Server", templates[0]),
    clone("Config", templates[1], isPlane ? configOf(pool, index) : {}),
  ]);
}

/** A rendering's clusters once they are healthy. `machines` gives, by pool, what runs in the place of its own. */
export function liveOf(objects, machines = {}) {
  const own = objects.filter((item) => componentOf(item) === "cluster" && item.kind !== "Secret");
  const healthy = (pool) =>
    Array.from({ length: wantedBy(pool).replicas }, (_, index) => machine(objects, pool.metadata.name, index));
  return [
    ...own.map(applied),
    ...own.filter(isPool).flatMap((pool) => (machines[pool.metadata.name] ?? healthy(pool)).flat()),
  ];
}
