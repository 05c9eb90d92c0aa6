import { merge } from "../../lib/data";
import { object } from "../../lib/objects";

export const CAPI = "cluster.x-k8s.io/v1beta2";
export const conditions = (type, status = "True") => ({ conditions: [{ type, status }] });
export const machine = (name, rest = {}, cluster = "edge") =>
  merge(
    object(
      CAPI,
      "Machine",
      { name, namespace: cluster, labels: { "cluster.x-k8s.io/cluster-name": cluster } },
      { spec: { providerID: `id://${name}` }, status: { nodeRef: { name } } },
    ),
    rest,
  );
export const node = (name, rest = {}) =>
  merge(object("v1", "Node", { name }, { spec: { providerID: `id://${name}` }, status: conditions("Ready") }), rest);
