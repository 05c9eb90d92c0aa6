// The part of an object that may go in a bundle. A field of a spec is left out unless it is named here, so one that a
// later release adds is safe too.
import { type Data, isData, mapValues, pick } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

/** Kept with all that is below them. */
const KEPT = words(`
  name version replicas paused suspend selector interval timeout schedule
  clusterName clusterNetwork controlPlaneEndpoint controlPlaneRef infrastructureRef infrastructureTemplate configRef
  providerID failureDomain rollout rolloutAfter deletion checks remediation flavor
  bootMACAddress consumerRef online automatedCleaningMode hostSelector
  nodeName nodeSelector podCIDRs taints tolerations unschedulable resources
  sourceRef ref path dependsOn targetNamespace prune secretName issuerRef dnsNames
`);

/** Searched for the fields above. */
const ENTERED = words("spec template jobTemplate machineTemplate bootstrap chart containers initContainers");

const METADATA = words(`
  name namespace uid labels generation creationTimestamp deletionTimestamp finalizers ownerReferences
`);

const ANNOTATIONS = /^cluster\.x-k8s\.io\/(cloned-from-name|paused|delete-machine|remediate-machine)$/;

/** A hash of Helm values or of a file lets a weak password be guessed. A Node's images are only long. */
const NOT_IN_STATUS = /digest|checksum|^images$/i;

function specOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(specOf);
  if (!isData(value)) return value;
  // An image is a name in a pod, and on a host it has a URL and a checksum.
  const isKept = (key: string): boolean => KEPT.has(key) || (key === "image" && typeof value[key] === "string");
  return mapValues(
    pick(value, (key) => isKept(key) || ENTERED.has(key)),
    (item, key) => (isKept(key) ? item : specOf(item)),
  );
}

function statusOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(statusOf);
  if (!isData(value)) return value;
  return mapValues(
    pick(value, (key) => !NOT_IN_STATUS.test(key)),
    statusOf,
  );
}

export const excerptOf = ({ apiVersion, kind, metadata, spec, status }: KubeObject): Data => ({
  apiVersion,
  kind,
  metadata: {
    ...pick<unknown>({ ...metadata }, (key) => METADATA.has(key)),
    annotations: pick(metadata.annotations ?? {}, (key) => ANNOTATIONS.test(key)),
  },
  spec: specOf(spec),
  status: statusOf(status),
});
