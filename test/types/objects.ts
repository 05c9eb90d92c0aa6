// Checked by `npm run typecheck`, and never run. Each marked line must fail to compile.
import { nonEmpty } from "../../lib/data";
import type { Field } from "../../lib/kinds";
import { asKind, type KubeObject, object, ofKind } from "../../lib/objects";

const API = "cluster.x-k8s.io/v1beta2";
const metadata = { name: "example" };
const network = { serviceDomain: "cluster.local", domain: "cluster.local" };
const gates = ["Ready"].map((conditionType) => ({ conditionType, polarty: "Positive" }));

export const writes = [
  object(API, "Cluster", metadata, { spec: { clusterNetwork: nonEmpty({ serviceDomain: "cluster.local" }) } }),
  // @ts-expect-error An unknown kind.
  object(API, "Clutser", metadata),
  // @ts-expect-error Another API version.
  object("cluster.x-k8s.io/v1beta1", "Cluster", metadata, { spec: {} }),
  // @ts-expect-error An unknown field.
  object(API, "Cluster", metadata, { spec: { paused: true, pause: true } }),
  // @ts-expect-error An unknown field that comes through a variable.
  object(API, "Cluster", metadata, { spec: { clusterNetwork: network } }),
  // @ts-expect-error An unknown field that comes through a callback.
  object(API, "Cluster", metadata, { spec: { availabilityGates: gates } }),
  // @ts-expect-error An unknown field inside nonEmpty.
  object(API, "Cluster", metadata, { spec: { clusterNetwork: nonEmpty({ serviceDomain: "a", domain: "a" }) } }),
  // @ts-expect-error A value of another type.
  object(API, "Cluster", metadata, { spec: { paused: "true" } }),
  // @ts-expect-error A required field is missing.
  object(API, "Cluster", metadata, { spec: { controlPlaneRef: { name: "example" } } }),
  // @ts-expect-error An unknown field of one of Kubernetes' own kinds.
  object("v1", "Secret", metadata, { type: "Opaque", stringdata: {} }),
];

export const helper = (): Field<"Cluster", "spec.clusterNetwork"> | undefined =>
  // @ts-expect-error An unknown field inside nonEmpty, in a helper.
  nonEmpty({ serviceDomain: "a", domain: "a" });

export const reads = (objects: KubeObject[]): unknown[] => [
  ofKind(objects, "Machine")[0]?.status?.nodeRef?.name,
  // @ts-expect-error An unknown field.
  asKind(objects[0], "Machine")?.spec?.providerId,
  // @ts-expect-error Even a required field may be missing from what is read.
  asKind(objects[0], "Machine")?.spec?.clusterName.length,
];
