// From `--help` of Kubernetes 1.33 and 1.34, and the source of 1.35. A new minor needs these brought up to date.

export type FlagKind = "boolean" | "integer" | "duration" | "gates" | "text";

export interface Program {
  readonly name: string;
  readonly flags: ReadonlyMap<string, FlagKind>;
  /** The first minor without a flag. 0 stands for one before any that Coppice supports. */
  readonly removed: ReadonlyMap<string, number>;
  readonly added: ReadonlyMap<string, number>;
}

const words = (text: string): string[] => text.trim().split(/\s+/);

const byKind = (lists: Record<FlagKind, string>): Map<string, FlagKind> =>
  new Map(
    Object.entries(lists).flatMap(([kind, list]) => words(list).map((flag) => [flag, kind as FlagKind] as const)),
  );

const byMinor = (lists: Record<number, string>): Map<string, number> =>
  new Map(Object.entries(lists).flatMap(([minor, list]) => words(list).map((flag) => [flag, Number(minor)] as const)));

export const KLOG_FLAGS = words(`
  add-dir-header alsologtostderr log-backtrace-at log-dir log-file log-file-max-size logtostderr one-output
  skip-headers skip-log-headers stderrthreshold`);

export const KUBELET: Program = {
  name: "the kubelet",
  flags: byKind({
    boolean: `
      anonymous-auth authentication-token-webhook cgroups-per-qos contention-profiling cpu-cfs-quota
      enable-controller-attach-detach enable-debugging-handlers enable-load-reader enable-server
      exit-on-lock-contention experimental-allocatable-ignore-eviction fail-cgroupv1 fail-swap-on
      kernel-memcg-notification local-storage-capacity-isolation log-cadvisor-usage log-json-split-stream
      log-text-split-stream make-iptables-util-chains protect-kernel-defaults register-node register-schedulable
      rotate-certificates rotate-server-certificates runonce seccomp-default serialize-image-pulls
      storage-driver-secure`,
    integer: `
      application-metrics-count-limit container-log-max-files event-burst event-qps eviction-max-pod-grace-period
      healthz-port image-gc-high-threshold image-gc-low-threshold kube-api-burst kube-api-qps max-open-files
      max-pods maximum-dead-containers maximum-dead-containers-per-container node-status-max-images
      oom-score-adj pod-max-pids pods-per-core port read-only-port registry-burst registry-qps v`,
    duration: `
      authentication-token-webhook-cache-ttl authorization-webhook-cache-authorized-ttl
      authorization-webhook-cache-unauthorized-ttl cpu-cfs-quota-period cpu-manager-reconcile-period
      eviction-pressure-transition-period file-check-frequency global-housekeeping-interval
      housekeeping-interval http-check-frequency log-flush-frequency minimum-container-ttl-duration
      minimum-image-ttl-duration node-status-update-frequency runtime-request-timeout
      storage-driver-buffer-duration streaming-connection-idle-timeout sync-frequency volume-stats-agg-period`,
    gates: `feature-gates`,
    text: `
      address allowed-unsafe-sysctls authorization-mode boot-id-file bootstrap-kubeconfig cert-dir cgroup-driver
      cgroup-root client-ca-file cloud-config cloud-provider cluster-dns cluster-domain config config-dir
      container-hints container-log-max-size container-runtime-endpoint containerd containerd-namespace
      cpu-manager-policy cpu-manager-policy-options enforce-node-allocatable event-storage-age-limit
      event-storage-event-limit eviction-hard eviction-minimum-reclaim eviction-soft eviction-soft-grace-period
      experimental-mounter-path hairpin-mode healthz-bind-address hostname-override
      image-credential-provider-bin-dir image-credential-provider-config image-service-endpoint
      kube-api-content-type kube-reserved kube-reserved-cgroup kubeconfig kubelet-cgroups lock-file
      log-json-info-buffer-size log-text-info-buffer-size logging-format machine-id-file manifest-url
      manifest-url-header memory-manager-policy node-ip node-labels pod-cidr pod-infra-container-image
      pod-manifest-path provider-id qos-reserved register-with-taints reserved-cpus reserved-memory resolv-conf
      root-dir runtime-cgroups storage-driver-db storage-driver-host storage-driver-password
      storage-driver-table storage-driver-user system-cgroups system-reserved system-reserved-cgroup
      tls-cert-file tls-cipher-suites tls-min-version tls-private-key-file topology-manager-policy
      topology-manager-policy-options topology-manager-scope vmodule volume-plugin-dir`,
  }),
  removed: byMinor({
    0: `${KLOG_FLAGS.join(" ")}
      allow-privileged azure-container-registry-config cadvisor-port cni-bin-dir cni-cache-dir cni-conf-dir
      container-runtime docker-endpoint dynamic-config-dir image-pull-progress-deadline iptables-drop-bit
      iptables-masquerade-bit keep-terminated-pod-volumes master-service-namespace network-plugin network-plugin-mtu
      non-masquerade-cidr seccomp-profile-root`,
    34: "cloud-config register-schedulable",
    35: "pod-infra-container-image",
  }),
  added: byMinor({}),
};

export const API_SERVER: Program = {
  name: "the API server",
  flags: byKind({
    boolean: `
      aggregator-reject-forwarding-redirect allow-privileged anonymous-auth audit-log-batch-throttle-enable
      audit-log-compress audit-log-truncate-enabled audit-webhook-batch-throttle-enable
      audit-webhook-truncate-enabled contention-profiling disable-http2-serving emulation-forward-compatible
      enable-aggregator-routing enable-bootstrap-token-auth enable-garbage-collector enable-logs-handler
      enable-priority-and-fairness encryption-provider-config-automatic-reload log-json-split-stream
      log-text-split-stream permit-address-sharing permit-port-sharing profiling
      runtime-config-emulation-forward-compatible service-account-extend-token-expiration service-account-lookup
      shutdown-send-retry-after watch-cache`,
    integer: `
      apiserver-count audit-log-batch-buffer-size audit-log-batch-max-size audit-log-batch-throttle-burst
      audit-log-maxage audit-log-maxbackup audit-log-maxsize audit-log-truncate-max-batch-size
      audit-log-truncate-max-event-size audit-webhook-batch-buffer-size audit-webhook-batch-max-size
      audit-webhook-batch-throttle-burst audit-webhook-truncate-max-batch-size
      audit-webhook-truncate-max-event-size default-not-ready-toleration-seconds
      default-unreachable-toleration-seconds default-watch-cache-size delete-collection-workers
      http2-max-streams-per-connection kubelet-port kubelet-read-only-port kubernetes-service-node-port
      lease-reuse-duration-seconds max-connection-bytes-per-sec max-mutating-requests-inflight
      max-requests-inflight min-request-timeout secure-port v`,
    duration: `
      audit-log-batch-max-wait audit-webhook-batch-initial-backoff audit-webhook-batch-max-wait
      audit-webhook-initial-backoff authentication-token-webhook-cache-ttl
      authorization-webhook-cache-authorized-ttl authorization-webhook-cache-unauthorized-ttl
      coordinated-leadership-lease-duration coordinated-leadership-renew-deadline
      coordinated-leadership-retry-period etcd-compaction-interval etcd-count-metric-poll-period
      etcd-db-metric-poll-interval etcd-healthcheck-timeout etcd-readycheck-timeout event-ttl kubelet-timeout
      livez-grace-period log-flush-frequency request-timeout service-account-max-token-expiration
      shutdown-delay-duration shutdown-watch-termination-grace-period storage-initialization-timeout`,
    gates: `feature-gates`,
    text: `
      admission-control admission-control-config-file advertise-address allow-metric-labels
      allow-metric-labels-manifest api-audiences audit-log-batch-throttle-qps audit-log-format audit-log-mode
      audit-log-path audit-log-version audit-policy-file audit-webhook-batch-throttle-qps
      audit-webhook-config-file audit-webhook-mode audit-webhook-version authentication-config
      authentication-token-webhook-config-file authentication-token-webhook-version authorization-config
      authorization-mode authorization-policy-file authorization-webhook-config-file
      authorization-webhook-version bind-address cert-dir client-ca-file cors-allowed-origins debug-socket-path
      disable-admission-plugins disabled-metrics egress-selector-config-file emulated-version
      enable-admission-plugins encryption-provider-config endpoint-reconciler-type etcd-cafile etcd-certfile
      etcd-keyfile etcd-prefix etcd-servers etcd-servers-overrides external-hostname goaway-chance
      kubelet-certificate-authority kubelet-client-certificate kubelet-client-key
      kubelet-preferred-address-types log-json-info-buffer-size log-text-info-buffer-size logging-format
      min-compatibility-version oidc-ca-file oidc-client-id oidc-groups-claim oidc-groups-prefix oidc-issuer-url
      oidc-required-claim oidc-signing-algs oidc-username-claim oidc-username-prefix peer-advertise-ip
      peer-advertise-port peer-ca-file proxy-client-cert-file proxy-client-key-file requestheader-allowed-names
      requestheader-client-ca-file requestheader-extra-headers-prefix requestheader-group-headers
      requestheader-uid-headers requestheader-username-headers runtime-config service-account-issuer
      service-account-jwks-uri service-account-key-file service-account-signing-endpoint
      service-account-signing-key-file service-cluster-ip-range service-node-port-range
      show-hidden-metrics-for-version storage-backend storage-media-type strict-transport-security-directives
      tls-cert-file tls-cipher-suites tls-min-version tls-private-key-file tls-sni-cert-key token-auth-file
      tracing-config-file vmodule watch-cache-sizes`,
  }),
  removed: byMinor({
    0: `${KLOG_FLAGS.join(" ")}
      address basic-auth-file cloud-config cloud-provider enable-swagger-ui experimental-encryption-provider-config
      insecure-bind-address insecure-port kubelet-https master-service-namespace port service-account-api-audiences
      target-ram-mb`,
  }),
  added: byMinor({
    34: "coordinated-leadership-lease-duration coordinated-leadership-renew-deadline coordinated-leadership-retry-period",
    35: "min-compatibility-version",
  }),
};

export const ADMISSION_PLUGINS = words(`
  AlwaysAdmit AlwaysDeny AlwaysPullImages CertificateApproval CertificateSigning CertificateSubjectRestriction
  ClusterTrustBundleAttest DefaultIngressClass DefaultStorageClass DefaultTolerationSeconds DenyServiceExternalIPs
  EventRateLimit ExtendedResourceToleration ImagePolicyWebhook LimitPodHardAntiAffinityTopology LimitRanger
  MutatingAdmissionPolicy MutatingAdmissionWebhook NamespaceAutoProvision NamespaceExists NamespaceLifecycle
  NodeRestriction OwnerReferencesPermissionEnforcement PersistentVolumeClaimResize PodNodeSelector PodSecurity
  PodTolerationRestriction PodTopologyLabels Priority ResourceQuota RuntimeClass ServiceAccount
  StorageObjectInUseProtection TaintNodesByCondition ValidatingAdmissionPolicy ValidatingAdmissionWebhook
  NodeDeclaredFeatureValidator`);

/** Feature gates that some supported minor lacks. One that its minor does not know stops either program. */
export const GATES: Pick<Program, "removed" | "added"> = {
  removed: byMinor({
    0: `
    CPUManager CSIMigration CSIMigrationOpenStack CronJobTimeZone DynamicKubeletConfig EphemeralContainers
    ExpandCSIVolumes ExpandPersistentVolumes IPv6DualStack PodSecurity RemoveSelfLink SeccompDefault ServerSideApply
    TTLAfterFinished TopologyManager ValidatingAdmissionPolicy`,
    34: `
    DevicePluginCDIDevices ElasticIndexedJob LegacySidecarContainers PodDisruptionConditions StatefulSetStartOrdinal`,
    35: `
    AllowServiceLBStatusOnNonLB ComponentSLIs CronJobsScheduledAnnotation LoadBalancerIPMode PodIndexLabel
    ProbeHostPodSecurityStandards SizeMemoryBackedVolumes StatefulSetAutoDeletePVC StrictCostEnforcementForVAP
    StrictCostEnforcementForWebhooks UserNamespacesPodSecurityStandards`,
  }),
  added: byMinor({
    34: `
    ClearingNominatedNodeNameAfterBinding ContainerRestartRules DRAConsumableCapacity DRADeviceBindingConditions
    DRAExtendedResource DRASchedulerFilterTimeout DetectCacheInconsistency EnvFiles HostnameOverride
    InPlacePodVerticalScalingExclusiveMemory KubeletPodResourcesListUseActivePods
    MatchLabelKeysInPodTopologySpreadSelectorMerge NominatedNodeNameForExpectation PodCertificateRequest
    PreventStaticPodAPIReferences ProbeHostPodSecurityStandards RelaxedServiceNameValidation SchedulerAsyncAPICalls
    SizeBasedListCostEstimate StatefulSetSemanticRevisionComparison
    StructuredAuthenticationConfigurationEgressSelector TokenRequestServiceAccountUIDValidation`,
    35: `
    AuthorizePodWebsocketUpgradeCreatePermission CRDObservedGenerationTracking CSIServiceAccountTokenSecrets
    ChangeContainerStatusOnKubeletRestart CloudControllerManagerWatchBasedRoutesReconciliation
    ConstrainedImpersonation DRADeviceTaintRules GangScheduling GenericWorkload
    InPlacePodLevelResourcesVerticalScaling MutablePVNodeAffinity MutablePodResourcesForSuspendedJobs
    MutableSchedulingDirectivesForSuspendedJobs NodeDeclaredFeatures OpportunisticBatching
    RestartAllContainersOnContainerExits StructuredAuthenticationConfigurationJWKSMetrics
    TaintTolerationComparisonOperators UserNamespacesHostNetworkSupport VolumeLimitScaling`,
  }),
};

export const GO_DURATION = /^[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)$/;
