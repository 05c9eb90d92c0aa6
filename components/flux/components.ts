import type { EnvVar, KeySelector, Volume } from "../../lib/core-kinds";
import { fingerprint, sortedEntries, when } from "../../lib/data";
import { configMap, FIELD_MANAGER, type KubeObject, object, ownedBy, secret } from "../../lib/objects";
import { caAccess, PROXY_VARIABLES, proxyAccess } from "../../lib/pod-access";
import {
  annotate,
  editDeployment,
  editDeployments,
  type PodEdit,
  SECRET_CHECKSUM,
  setEnv,
  setFlag,
  tolerateControlPlane,
} from "../../lib/pods";
import { isSecretProxy, type Proxy, proxyVariables } from "../../lib/proxy";
import type { Reveal } from "../../lib/secrets";
import type { Controller, FluxSettings } from "../model/settings/flux";

export const FLUX_NAMESPACE = "flux-system";
export const SOURCES_CLAIM = { name: "flux-sources-pvc", namespace: FLUX_NAMESPACE };

/** One adaptation of Flux: changes to the release, and objects of our own. */
export interface FluxComponent {
  readonly edit?: (release: KubeObject[]) => KubeObject[];
  readonly add?: KubeObject[];
}

export const controllerOf = (item: KubeObject): string | undefined =>
  item.metadata.labels?.["app.kubernetes.io/component"];

/** Edits those of the named controllers that are installed. */
const editControllers = (release: KubeObject[], names: readonly Controller[], ...edits: PodEdit[]): KubeObject[] =>
  names
    .map((name) => `${name}-controller`)
    .filter((name) => release.some((item) => controllerOf(item) === name))
    .reduce((edited, name) => editDeployment(edited, name, ...edits), release);

function keepControllers(release: KubeObject[], keep: (controller: unknown) => boolean): KubeObject[] {
  const kept = release.filter((item) => controllerOf(item) === undefined || keep(controllerOf(item)));
  // With nothing at that address, every event would be retried and logged as an error.
  return keep("notification-controller") ? kept : editDeployments(kept, setFlag("events-addr", undefined));
}

/** Upstream's release with its network policies, for a cluster with this DNS domain. */
export const base = (domain: string, allowNamespaces: readonly string[]): FluxComponent => ({
  edit: (release) =>
    editDeployments(release, tolerateControlPlane, (container) => {
      container.args = container.args?.map((arg) => arg.replace(".svc.cluster.local.", `.svc.${domain}.`));
    }),
  add: when(
    allowNamespaces.length > 0,
    object(
      "networking.k8s.io/v1",
      "NetworkPolicy",
      { name: "allow-source-artifacts", namespace: FLUX_NAMESPACE },
      {
        spec: {
          podSelector: { matchLabels: { app: "source-controller" } },
          policyTypes: ["Ingress"],
          ingress: [
            {
              from: allowNamespaces.map((name) => ({
                namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } },
              })),
              ports: [{ port: "http", protocol: "TCP" }],
            },
          ],
        },
      },
    ),
  ),
});

/** Keeps the chosen controllers, and lets them work through many objects at once. */
export const common = (controllers: readonly Controller[]): FluxComponent => ({
  edit(release) {
    const chosen = keepControllers(release, (name) =>
      controllers.some((controller) => name === `${controller}-controller`),
    );
    const tuned = editControllers(
      chosen,
      ["source", "kustomize", "helm"],
      setFlag("concurrent", 10),
      setFlag("requeue-dependency", "8s"),
      (container) => {
        delete container.resources?.limits?.cpu;
      },
    );
    return editControllers(tuned, ["kustomize"], setFlag("concurrent-ssa", 10));
  },
});

/** A temporary cluster notifies nobody, and automates no images. */
export const bootstrap: FluxComponent = {
  edit: (release) => keepControllers(release, (name) => /^(source|kustomize|helm)-controller$/.test(String(name))),
};

/** source-controller reads the proxy from a ConfigMap, so the Deployments are the same at every site. */
export function configMapProxy(proxy: Proxy | undefined, reveal: Reveal): FluxComponent {
  const variables = proxyVariables(proxy, reveal);
  const metadata = { name: PROXY_VARIABLES, namespace: FLUX_NAMESPACE };
  const isSecret = proxy !== undefined && isSecretProxy(proxy);
  const env = ["http_proxy", "https_proxy", "no_proxy"].map((name): EnvVar => {
    const source: KeySelector = { name: PROXY_VARIABLES, key: name, optional: true };
    return {
      name,
      valueFrom: isSecret && name !== "no_proxy" ? { secretKeyRef: source } : { configMapKeyRef: source },
    };
  });
  const { no_proxy: noProxy = "", ...urls } = variables;
  const restart = annotate(isSecret ? SECRET_CHECKSUM : "coppice.dev/proxy-checksum", fingerprint(variables));
  return {
    edit: (release) => editDeployment(release, "source-controller", setEnv(...env), ...when(proxy, restart)),
    add: isSecret
      ? [configMap(metadata, { no_proxy: noProxy }), secret(metadata, urls)]
      : when(proxy, configMap(metadata, variables)),
  };
}

/** Every controller has the proxy written into its Deployment. */
export function substitutedProxy(proxy: Proxy | undefined, reveal: Reveal): FluxComponent {
  const { edits, objects } = proxyAccess(FLUX_NAMESPACE, proxy, reveal);
  return { edit: (release) => editDeployments(release, ...edits), add: objects };
}

/** Lets source-controller trust a private certificate authority. */
export function extraCa(pem: string | undefined): FluxComponent {
  const { edits, objects } = caAccess(FLUX_NAMESPACE, pem);
  return { edit: (release) => editDeployment(release, "source-controller", ...edits), add: objects };
}

/** The stack's own flags for each controller. */
export const extraConfig = (controllers: FluxSettings["controllers"]): FluxComponent => ({
  edit: (release) =>
    Object.entries(controllers).reduce((edited, [name, { concurrent, logLevel, featureGates = {} }]) => {
      const gates = sortedEntries(featureGates)
        .map(([gate, on]) => `${gate}=${on}`)
        .join(",");
      const flags = Object.entries({ concurrent, "log-level": logLevel, "feature-gates": gates });
      return editDeployment(
        edited,
        `${name}-controller`,
        ...flags.flatMap(([flag, value]) => when(value, setFlag(flag, value))),
      );
    }, release),
});

/** Confines each object of Flux to its own namespace, and to the rights of the service account that it names. */
export const lockdown: FluxComponent = {
  edit(release) {
    const confined = editControllers(
      release,
      ["kustomize", "helm", "notification", "image-reflector", "image-automation"],
      setFlag("no-cross-namespace-refs", "true"),
    );
    const powerless = editControllers(confined, ["kustomize", "helm"], setFlag("default-service-account", "default"));
    return editControllers(powerless, ["kustomize"], setFlag("no-remote-bases", "true"));
  },
};

const dataVolume =
  (source: Omit<Volume, "name">): PodEdit =>
  (_, pod) => {
    pod.spec.volumes = [{ name: "data", ...source }, ...(pod.spec.volumes ?? []).filter(({ name }) => name !== "data")];
  };

/** Keeps source-controller's artifacts through a restart. */
export const persistentSources = (volume: FluxSettings["persistentSources"]): FluxComponent =>
  volume
    ? {
        edit: (release) =>
          editDeployment(
            release,
            "source-controller",
            dataVolume({ persistentVolumeClaim: { claimName: SOURCES_CLAIM.name } }),
          ),
        add: [
          object("v1", "PersistentVolumeClaim", SOURCES_CLAIM, {
            spec: {
              accessModes: ["ReadWriteOnce"],
              storageClassName: volume.storageClass,
              resources: { requests: { storage: volume.size } },
            },
          }),
        ],
      }
    : {};

/** source-controller as it starts, while its volume cannot yet be bound. */
export const withoutVolume = (objects: readonly KubeObject[]): KubeObject[] =>
  editDeployment(objects, "source-controller", dataVolume({ emptyDir: {} }));

/** Has Flux take over the fields that Pulumi set, so that removing one from Git removes it from the cluster. */
export const managedByGit: FluxComponent = {
  edit: (release) => editDeployment(release, "kustomize-controller", setFlag("override-manager", FIELD_MANAGER)),
};

export const adaptRelease = (components: readonly FluxComponent[], release: KubeObject[]): KubeObject[] =>
  components.reduce((edited, { edit }) => edit?.(edited) ?? edited, release);

export const addedObjects = (components: readonly FluxComponent[]): KubeObject[] =>
  ownedBy(
    "flux",
    components.flatMap(({ add }) => add ?? []),
  );
