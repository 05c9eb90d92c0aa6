import type { Container, EnvVar, PodTemplate } from "./core-kinds";
import { dig } from "./data";
import { required } from "./errors";
import { asKind, edit, type KubeObject } from "./objects";

/** Changes a pod template, given its main container. */
export type PodEdit = (container: Container, pod: PodTemplate) => void;

export const CONTROL_PLANE_ROLE = "node-role.kubernetes.io/control-plane";
/** Holds a hash of a secret, so it is stored as a secret itself. */
export const SECRET_CHECKSUM = "coppice.dev/secret-checksum";

export const podOf = (item: KubeObject): PodTemplate | undefined =>
  (asKind(item, "CronJob")?.spec?.jobTemplate?.spec?.template ??
    asKind(item, "Deployment", "DaemonSet")?.spec?.template) as PodTemplate | undefined;

export function editWorkload(
  objects: readonly KubeObject[],
  kind: "DaemonSet" | "Deployment",
  name: string,
  ...edits: PodEdit[]
): KubeObject[] {
  return edit(objects, kind, name, (workload) => {
    const pod = required(podOf(workload), `The pod template of ${name}`);
    const container = pod.spec.containers.find((item) => item.name === "manager") ?? pod.spec.containers[0];
    for (const change of edits) change(required(container, `The container of ${name}`), pod);
  });
}

export const editDeployment = (objects: readonly KubeObject[], name: string, ...edits: PodEdit[]): KubeObject[] =>
  editWorkload(objects, "Deployment", name, ...edits);

export const editDeployments = (objects: readonly KubeObject[], ...edits: PodEdit[]): KubeObject[] =>
  objects
    .filter((item) => item.kind === "Deployment")
    .reduce((edited, { metadata }) => editDeployment(edited, metadata.name, ...edits), [...objects]);

/** Sets a flag in place of any earlier value, so that none is passed twice. `undefined` removes it. */
export const setFlag =
  (flag: string, value: string | number | undefined): PodEdit =>
  (container) => {
    const others = (container.args ?? []).filter((arg) => arg.split("=")[0] !== `--${flag}`);
    container.args = value === undefined ? others : [...others, `--${flag}=${value}`];
  };

export const setEnv =
  (...variables: EnvVar[]): PodEdit =>
  (container) => {
    const others = (container.env ?? []).filter(({ name }) => !variables.some((variable) => variable.name === name));
    container.env = [...others, ...variables];
  };

export const annotate =
  (key: string, value: string): PodEdit =>
  (_, pod) => {
    pod.metadata = { ...pod.metadata, annotations: { ...pod.metadata?.annotations, [key]: value } };
  };

/** Mounts one key of a Secret as a file. */
export const mountSecret =
  (name: string, key: string, mountPath: string): PodEdit =>
  (container, pod) => {
    (pod.spec.volumes ??= []).push({ name, secret: { secretName: name } });
    (container.volumeMounts ??= []).push({ name, mountPath, subPath: key, readOnly: true });
  };

/** Lets a pod run in a cluster that has no workers, or whose workers are broken. */
export const tolerateControlPlane: PodEdit = (_, pod) => {
  const tolerations = (pod.spec.tolerations ??= []);
  if (!tolerations.some(({ key }) => key === CONTROL_PLANE_ROLE))
    tolerations.push({ key: CONTROL_PLANE_ROLE, operator: "Exists", effect: "NoSchedule" });
};

export const imagesOf = (objects: readonly KubeObject[]): string[] =>
  objects.flatMap((item) => {
    const pod = podOf(item) ?? (item.kind === "Pod" ? item : dig(item, "spec", "template"));
    const spec = (pod as PodTemplate | undefined)?.spec;
    return [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])].map(({ image }) => image);
  });
