import { CoppiceError } from "../../lib/errors";
import { edit, type KubeObject, object, type ObjectOf, ownedBy } from "../../lib/objects";
import { editDeployment, editDeployments, setEnv, setFlag, tolerateControlPlane } from "../../lib/pods";
import type { Upstream } from "../../lib/upstream";
import { type Cluster, poolsOf } from "../model/cluster";
import { labelNamesOf } from "./metadata";
import { annotationPolicy } from "./policy";

const UNUSED_CONTROLLERS = ["cleanup-controller", "reports-controller"];
const NODE_FILTERS = ["[Node,*,*]", "[Node/?*,*,*]"];
/** How soon nodes that joined while Kyverno was down are annotated. Its own default is an hour. */
const SCAN_INTERVAL = "30s";

/** By default Kyverno silently skips Nodes, and every request from a kubelet. */
function seeNodes(settings: ObjectOf<"ConfigMap">): void {
  const data = settings.data ?? {};
  const filters = (data.resourceFilters ?? "").split(/\s+/);
  if (!NODE_FILTERS.every((filter) => filters.includes(filter)))
    throw new CoppiceError("Kyverno's resourceFilters no longer have the Node filters that Coppice removes.");
  data.resourceFilters = filters.filter((filter) => !NODE_FILTERS.includes(filter)).join(" ");
  data.excludeGroups = "";
}

function adaptKyverno(release: KubeObject[]): KubeObject[] {
  const needed = release.filter(
    (item) => !UNUSED_CONTROLLERS.includes(item.metadata.labels?.["app.kubernetes.io/component"] ?? ""),
  );
  const configured = editDeployments(
    edit(needed, "ConfigMap", "kyverno", seeNodes),
    tolerateControlPlane,
    setFlag("enableReporting", ""),
  );
  const admission = editDeployment(configured, "kyverno-admission-controller", setFlag("admissionReports", "false"));
  return editDeployment(
    admission,
    "kyverno-background-controller",
    setEnv({ name: "BACKGROUND_SCAN_INTERVAL", value: SCAN_INTERVAL }),
  );
}

/** Kyverno writes an existing Node with update, not patch. */
const nodeAccess = object(
  "rbac.authorization.k8s.io/v1",
  "ClusterRole",
  { name: "kyverno:annotate-nodes", labels: { "rbac.kyverno.io/aggregate-to-background-controller": "true" } },
  { rules: [{ apiGroups: [""], resources: ["nodes"], verbs: ["get", "list", "watch", "update"] }] },
);

/** Kyverno and its policy, or nothing if no label carries an annotation. */
export async function nodeAnnotationObjects(cluster: Cluster, upstream: Upstream): Promise<KubeObject[]> {
  const keys = cluster.carriedAnnotations;
  if (keys.length === 0) return [];
  return [
    ...(await upstream("kyverno", adaptKyverno)),
    ...ownedBy("node-annotations", [nodeAccess, annotationPolicy(keys, labelNamesOf(poolsOf(cluster)))]),
  ];
}
