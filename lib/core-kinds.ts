// Kubernetes' own kinds, which have no CRD to generate types from. Only the fields that Coppice uses are here.
import type { Data } from "./data";
import type { Metadata, Strings } from "./objects";

interface Selector {
  matchLabels?: Strings;
}

export interface KeySelector {
  name: string;
  key: string;
  optional?: boolean;
}

export interface EnvVar {
  name: string;
  value?: string;
  valueFrom?: { configMapKeyRef?: KeySelector; secretKeyRef?: KeySelector; fieldRef?: { fieldPath: string } };
}

export interface VolumeMount {
  name: string;
  mountPath: string;
  subPath?: string;
  readOnly?: boolean;
}

export interface Volume {
  name: string;
  emptyDir?: Record<string, never>;
  hostPath?: { path: string; type?: "Directory" | "File" };
  persistentVolumeClaim?: { claimName: string };
  secret?: { secretName: string; items?: { key: string; path: string }[] };
}

export interface Container {
  name: string;
  image: string;
  command?: readonly string[];
  args?: string[];
  env?: EnvVar[];
  volumeMounts?: VolumeMount[];
  resources?: { limits?: Strings; requests?: Strings };
  readinessProbe?: { initialDelaySeconds?: number; periodSeconds?: number; failureThreshold?: number };
  terminationMessagePolicy?: "File" | "FallbackToLogsOnError";
  securityContext?: {
    allowPrivilegeEscalation?: boolean;
    capabilities?: { add?: string[]; drop?: string[] };
    privileged?: boolean;
    readOnlyRootFilesystem?: boolean;
    runAsUser?: number;
  };
}

export interface Affinity {
  nodeAffinity?: {
    requiredDuringSchedulingIgnoredDuringExecution?: {
      nodeSelectorTerms: { matchExpressions?: { key: string; operator: "Exists" | "DoesNotExist" }[] }[];
    };
  };
}

export interface Toleration {
  key?: string;
  operator?: "Equal" | "Exists";
  effect?: string;
}

export interface PodSpec {
  affinity?: Affinity;
  automountServiceAccountToken?: boolean;
  containers: Container[];
  dnsPolicy?: "ClusterFirst" | "ClusterFirstWithHostNet" | "Default";
  hostAliases?: { ip: string; hostnames: string[] }[];
  hostNetwork?: boolean;
  hostPID?: boolean;
  initContainers?: Container[];
  nodeName?: string;
  nodeSelector?: Strings;
  priorityClassName?: string;
  restartPolicy?: "Always" | "Never" | "OnFailure";
  securityContext?: { seccompProfile?: { type: "RuntimeDefault" | "Unconfined" } };
  serviceAccountName?: string;
  terminationGracePeriodSeconds?: number;
  tolerations?: Toleration[];
  volumes?: Volume[];
}

export interface PodTemplate {
  metadata?: Pick<Metadata, "labels" | "annotations">;
  spec: PodSpec;
}

interface ContainerStatus {
  name: string;
  containerID?: string;
  restartCount?: number;
  state?: {
    terminated?: { exitCode: number; message?: string; reason?: string };
    waiting?: { message?: string; reason?: string };
  };
}

export interface JobSpec {
  activeDeadlineSeconds?: number;
  backoffLimit?: number;
  ttlSecondsAfterFinished?: number;
  template: PodTemplate;
}

export interface AdmissionRule {
  apiGroups: string[];
  apiVersions: string[];
  resources: string[];
  resourceNames?: string[];
  operations: string[];
}

interface WebhookClient {
  caBundle?: string;
  service?: { name: string; namespace: string };
}

interface WebhookConfiguration {
  apiVersion: "admissionregistration.k8s.io/v1";
  webhooks?: { clientConfig: WebhookClient; rules?: AdmissionRule[] }[];
}

export interface CoreKinds {
  ClusterRole: {
    apiVersion: "rbac.authorization.k8s.io/v1";
    rules?: { apiGroups: string[]; resources: string[]; verbs: string[] }[];
  };
  ClusterRoleBinding: {
    apiVersion: "rbac.authorization.k8s.io/v1";
    roleRef: { apiGroup: string; kind: "ClusterRole"; name: string };
    subjects: { kind: "Group" | "ServiceAccount" | "User"; name: string; namespace?: string }[];
  };
  ConfigMap: { apiVersion: "v1"; data?: Strings };
  CronJob: {
    apiVersion: "batch/v1";
    spec: {
      schedule: string;
      timeZone?: string;
      concurrencyPolicy?: "Allow" | "Forbid" | "Replace";
      successfulJobsHistoryLimit?: number;
      failedJobsHistoryLimit?: number;
      jobTemplate: { spec: JobSpec };
    };
    status?: { active?: object[]; lastScheduleTime?: string; lastSuccessfulTime?: string };
  };
  CustomResourceDefinition: {
    apiVersion: "apiextensions.k8s.io/v1";
    spec: {
      group: string;
      names: { kind: string };
      conversion?: { webhook?: { clientConfig?: WebhookClient } };
      versions: { name: string; served: boolean; schema?: { openAPIV3Schema?: Data } }[];
    };
  };
  DaemonSet: {
    apiVersion: "apps/v1";
    spec: { selector: Selector; template: PodTemplate };
    status?: { desiredNumberScheduled?: number; numberAvailable?: number; updatedNumberScheduled?: number };
  };
  Deployment: {
    apiVersion: "apps/v1";
    spec: { replicas?: number; selector: Selector; template: PodTemplate };
    status?: { replicas?: number; updatedReplicas?: number; availableReplicas?: number };
  };
  Event: {
    apiVersion: "v1";
    type?: string;
    reason?: string;
    message?: string;
    involvedObject: { kind?: string; name?: string; namespace?: string };
    series?: { lastObservedTime?: string };
    lastTimestamp?: string;
    eventTime?: string;
  };
  Job: { apiVersion: "batch/v1"; spec: JobSpec; status?: { completionTime?: string } };
  MutatingWebhookConfiguration: WebhookConfiguration;
  Namespace: { apiVersion: "v1" };
  NetworkPolicy: {
    apiVersion: "networking.k8s.io/v1";
    spec: {
      podSelector: Selector;
      policyTypes?: ("Egress" | "Ingress")[];
      ingress?: {
        from?: { namespaceSelector?: Selector }[];
        ports?: { port?: number | string; protocol?: "TCP" | "UDP" }[];
      }[];
    };
  };
  Node: { apiVersion: "v1"; spec?: { unschedulable?: boolean; providerID?: string } };
  PersistentVolumeClaim: {
    apiVersion: "v1";
    spec: { accessModes: string[]; storageClassName?: string; resources: { requests: { storage: string } } };
    status?: { phase?: "Bound" | "Lost" | "Pending" };
  };
  Pod: {
    apiVersion: "v1";
    spec: PodSpec;
    status?: { initContainerStatuses?: ContainerStatus[]; containerStatuses?: ContainerStatus[] };
  };
  Secret: { apiVersion: "v1"; type?: string; data?: Strings; stringData?: Partial<Strings> };
  ServiceAccount: { apiVersion: "v1" };
  StorageClass: { apiVersion: "storage.k8s.io/v1" };
  ValidatingAdmissionPolicy: {
    apiVersion: "admissionregistration.k8s.io/v1";
    spec: {
      failurePolicy?: "Fail" | "Ignore";
      matchConstraints: { resourceRules: AdmissionRule[] };
      validations: { expression: string; message?: string }[];
    };
  };
  ValidatingAdmissionPolicyBinding: {
    apiVersion: "admissionregistration.k8s.io/v1";
    spec: {
      policyName: string;
      validationActions: ("Audit" | "Deny" | "Warn")[];
      matchResources?: { namespaceSelector?: Selector };
    };
  };
  ValidatingWebhookConfiguration: WebhookConfiguration;
}
