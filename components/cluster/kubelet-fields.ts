// The fields of KubeletConfiguration, which are the same in 1.33, 1.34 and 1.35. A kubelet ignores one that is misspelt.
export type FieldKind =
  "boolean" | "integer" | "number" | "duration" | "text" | "list" | "records" | "texts" | "gates" | "map";

const NAMES: Record<FieldKind, string> = {
  boolean: `enableServer enableDebuggingHandlers cgroupsPerQOS singleProcessOOMKill cpuCFSQuota serializeImagePulls
    mergeDefaultEvictionSettings enableControllerAttachDetach makeIPTablesUtilChains failSwapOn enableSystemLogHandler
    enableSystemLogQuery enableProfilingHandler enableDebugFlagsHandler seccompDefault registerNode
    localStorageCapacityIsolation failCgroupV1 rotateCertificates serverTLSBootstrap enableContentionProfiling runOnce
    protectKernelDefaults kernelMemcgNotification`,
  integer: `maxOpenFiles registryPullQPS eventRecordQPS healthzPort oomScoreAdj imageGCHighThresholdPercent
    imageGCLowThresholdPercent nodeStatusMaxImages kubeAPIQPS maxParallelImagePulls iptablesMasqueradeBit iptablesDropBit
    containerLogMaxFiles containerLogMaxWorkers podPidsLimit port readOnlyPort registryBurst eventBurst
    nodeLeaseDurationSeconds maxPods kubeAPIBurst evictionMaxPodGracePeriod podsPerCore`,
  number: "memoryThrottlingFactor",
  duration: `cpuCFSQuotaPeriod containerLogMonitorInterval syncFrequency fileCheckFrequency httpCheckFrequency
    streamingConnectionIdleTimeout nodeStatusUpdateFrequency nodeStatusReportFrequency imageMinimumGCAge
    imageMaximumGCAge volumeStatsAggPeriod cpuManagerReconcilePeriod runtimeRequestTimeout
    evictionPressureTransitionPeriod shutdownGracePeriod shutdownGracePeriodCriticalPods`,
  text: `configMapAndSecretChangeDetectionStrategy resolvConf imagePullCredentialsVerificationPolicy staticPodPath
    podLogsDir staticPodURL address tlsCertFile tlsPrivateKeyFile tlsMinVersion healthzBindAddress clusterDomain
    kubeletCgroups systemCgroups cgroupRoot cgroupDriver cpuManagerPolicy memoryManagerPolicy topologyManagerPolicy
    topologyManagerScope hairpinMode podCIDR contentType containerLogMaxSize reservedSystemCPUs
    showHiddenMetricsForVersion systemReservedCgroup kubeReservedCgroup volumePluginDir providerID
    containerRuntimeEndpoint imageServiceEndpoint`,
  list: "tlsCipherSuites preloadedImagesVerificationAllowlist clusterDNS enforceNodeAllocatable allowedUnsafeSysctls",
  records: "shutdownGracePeriodByPodPriority reservedMemory registerWithTaints",
  texts: `cpuManagerPolicyOptions topologyManagerPolicyOptions qosReserved evictionHard evictionSoft
    evictionSoftGracePeriod evictionMinimumReclaim systemReserved kubeReserved`,
  gates: "featureGates",
  map: "authentication authorization staticPodURLHeader memorySwap tracing userNamespaces crashLoopBackOff logging",
};

export const KUBELET_FIELDS = new Map(
  Object.entries(NAMES).flatMap(([kind, names]) =>
    names.split(/\s+/).map((name) => [name, kind as FieldKind] as const),
  ),
);
