import { mapValues, nonEmpty, when } from "../../lib/data";
import type { Field } from "../../lib/kinds";
import { applyPatches, patchesFrom } from "../../lib/kustomize";
import {
  groupOf,
  type KubeObject,
  MOVE_LABEL,
  namespace,
  object,
  ownedBy,
  secret,
  withLabels,
} from "../../lib/objects";
import type { Reveal } from "../../lib/secrets";
import type { Cluster, Pool } from "../model/cluster";
import type { MachineMetadata } from "../model/distribution";
import { CLUSTER_LABEL, DEPLOYMENT_LABEL } from "../model/kinds";
import type { NodeSetup } from "../model/node";
import { healthCheckOf, isControlPlaneCheck, isNamedBy } from "./health-checks";
import { filesSecretOf } from "./node-files";
import { literal } from "./node-text";
import { poolSetup } from "./pool-setup";
import { apiServerArgsOf } from "./security";
import { keyIdObjects } from "./security/keyring";
import { nameTemplatesByContent } from "./template-names";

const CAPI = "cluster.x-k8s.io/v1beta2";

const referenceTo = (item: KubeObject): Field<"Cluster", "spec.infrastructureRef"> => ({
  apiGroup: groupOf(item),
  kind: item.kind,
  name: item.metadata.name,
});

/** What every pool has: its machine template, and its nodes' configuration. */
interface PoolParts {
  readonly setup: NodeSetup;
  readonly template: KubeObject;
  readonly machineMetadata: MachineMetadata;
  readonly objects: KubeObject[];
}

function poolParts(cluster: Cluster, pool: Pool, reveal: Reveal): PoolParts {
  const { machineLabels, machineAnnotations } = pool.metadata;
  const setup = poolSetup(cluster, pool, reveal);
  const { template, support = [] } = cluster.infrastructure.machineTemplate(cluster, pool);
  const files = when(
    nonEmpty(setup.secretFiles),
    secret({ name: filesSecretOf(pool), namespace: cluster.name }, setup.secretFiles),
  );
  return {
    setup,
    template,
    machineMetadata: { labels: nonEmpty(machineLabels), annotations: nonEmpty(machineAnnotations) },
    objects: [...files, ...support, template],
  };
}

function controlPlane(cluster: Cluster, reveal: Reveal): { object: KubeObject; support: KubeObject[] } {
  const { endpoint, infrastructure, distribution } = cluster;
  const { setup, template, machineMetadata, objects } = poolParts(cluster, cluster.controlPlane, reveal);
  const made = distribution.controlPlane(cluster, {
    setup,
    template,
    machineMetadata: nonEmpty(machineMetadata),
    apiServerArgs: mapValues(apiServerArgsOf(cluster), (value) => literal(value, infrastructure.runsCloudInit)),
    sans: [
      ...(infrastructure.extraSans ?? []),
      ...when(endpoint.floatingIp && endpoint.address, endpoint.address ?? ""),
      ...endpoint.extraSans,
    ],
    externalCloud: infrastructure.nodeIdentity.kubeletArgs?.["cloud-provider"] === "external",
  });
  return {
    object: made,
    support: [...objects, ...keyIdObjects(cluster, reveal), ...(distribution.support?.(cluster, reveal) ?? [])],
  };
}

function workerPool(cluster: Cluster, pool: Pool, reveal: Reveal): KubeObject[] {
  const { setup, template, machineMetadata, objects } = poolParts(cluster, pool, reveal);
  const config = cluster.distribution.workerConfig(cluster, pool, setup);
  const selector = { [CLUSTER_LABEL]: cluster.name, [DEPLOYMENT_LABEL]: pool.objectName };
  const deployment = object(
    CAPI,
    "MachineDeployment",
    { name: pool.objectName, namespace: cluster.name },
    {
      spec: {
        clusterName: cluster.name,
        replicas: pool.replicas,
        selector: { matchLabels: selector },
        rollout: {
          after: pool.rolloutAfter,
          strategy: {
            type: "RollingUpdate",
            rollingUpdate: { maxSurge: pool.maxSurge, maxUnavailable: pool.maxUnavailable },
          },
        },
        template: {
          metadata: { ...machineMetadata, labels: { ...machineMetadata.labels, ...selector } },
          spec: {
            clusterName: cluster.name,
            version: pool.version,
            bootstrap: { configRef: referenceTo(config) },
            infrastructureRef: referenceTo(template),
            failureDomain: cluster.infrastructure.failureDomain?.(pool),
            deletion: nonEmpty({ nodeDrainTimeoutSeconds: pool.drainTimeout }),
          },
        },
      },
    },
  );
  return [...objects, config, deployment, ...healthCheckOf(cluster, pool)];
}

/**
 * A cluster's Cluster API objects, patched and with their final names. They depend on that cluster's settings and on
 * nothing else, so they are the same before and after the pivot.
 */
export async function allClusterObjects(cluster: Cluster, reveal: Reveal): Promise<KubeObject[]> {
  const { name, settings } = cluster;
  const infrastructure = cluster.infrastructure.cluster(cluster, reveal);
  const plane = controlPlane(cluster, reveal);
  const lacksHosts = cluster.infrastructure.shortfall?.(
    [...(infrastructure.support ?? []), ...plane.support, plane.object],
    plane.object,
  );
  const { pods, services, domain } = settings.network;
  const objects = [
    namespace(name),
    ...(infrastructure.support ?? []),
    object(
      CAPI,
      "Cluster",
      { name, namespace: name },
      {
        spec: {
          clusterNetwork: { pods: { cidrBlocks: pods }, services: { cidrBlocks: services }, serviceDomain: domain },
          infrastructureRef: referenceTo(infrastructure.object),
          controlPlaneRef: referenceTo(plane.object),
        },
      },
    ),
    infrastructure.object,
    ...plane.support,
    plane.object,
    ...cluster.workers.flatMap((pool) => workerPool(cluster, pool, reveal)),
  ].map((item) =>
    item.apiVersion === "v1" && item.kind !== "Namespace" ? withLabels(item, { [MOVE_LABEL]: "" }) : item,
  );
  const patches = patchesFrom(settings.patches, `${cluster.path.join(".")}.patches`);
  const check = healthCheckOf(cluster, cluster.controlPlane, Boolean(lacksHosts));
  const forCheck = patches.filter((patch) => check.some((item) => isNamedBy(item, patch)));
  const others = patches.filter((patch) => !forCheck.includes(patch));
  const patched = [...(await applyPatches(objects, others)), ...(await applyPatches(check, forCheck))];
  return ownedBy("cluster", nameTemplatesByContent(patched));
}

/**
 * Those of them that go into the bootstrap cluster. No node is Ready there until Pulumi has installed the CNI, so the
 * control plane's health check comes only after the pivot.
 */
export const clusterObjects = async (cluster: Cluster, reveal: Reveal): Promise<KubeObject[]> =>
  (await allClusterObjects(cluster, reveal)).filter((item) => !isControlPlaneCheck(item));
