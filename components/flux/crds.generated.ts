// Written by `npm run types` from the pinned CRDs of the kinds in crds.json. Do not edit.
import type {} from "../../lib/kinds";

declare module "../../lib/kinds" {
  interface Kinds {
    GitRepository: GitRepository;
    HelmRepository: HelmRepository;
    OCIRepository: OCIRepository;
    Kustomization: Kustomization;
    HelmRelease: HelmRelease;
  }
}

export interface GitRepository {
  apiVersion: "source.toolkit.fluxcd.io/v1";
  spec?: {
    ignore?: string;
    include?: {
      fromPath?: string;
      repository: {
        name: string;
      };
      toPath?: string;
    }[];
    interval: string;
    provider?: "generic" | "aws" | "azure" | "github";
    proxySecretRef?: {
      name: string;
    };
    recurseSubmodules?: boolean;
    ref?: {
      branch?: string;
      commit?: string;
      name?: string;
      semver?: string;
      tag?: string;
    };
    secretRef?: {
      name: string;
    };
    serviceAccountName?: string;
    sparseCheckout?: string[];
    suspend?: boolean;
    timeout?: string;
    url: string;
    verify?: {
      mode?: "head" | "HEAD" | "Tag" | "TagAndHEAD";
      secretRef: {
        name: string;
      };
    };
  };
  status?: {
    artifact?: {
      digest: string;
      lastUpdateTime: string;
      metadata?: {
        [k: string]: string;
      };
      path: string;
      revision: string;
      size?: number;
      url: string;
    };
    conditions?: {
      lastTransitionTime: string;
      message: string;
      observedGeneration?: number;
      reason: string;
      status: "True" | "False" | "Unknown";
      type: string;
    }[];
    includedArtifacts?: {
      digest: string;
      lastUpdateTime: string;
      metadata?: {
        [k: string]: string;
      };
      path: string;
      revision: string;
      size?: number;
      url: string;
    }[];
    lastHandledReconcileAt?: string;
    observedGeneration?: number;
    observedIgnore?: string;
    observedInclude?: {
      fromPath?: string;
      repository: {
        name: string;
      };
      toPath?: string;
    }[];
    observedRecurseSubmodules?: boolean;
    observedSparseCheckout?: string[];
    sourceVerificationMode?: string;
  };
}

export interface HelmRepository {
  apiVersion: "source.toolkit.fluxcd.io/v1";
  spec?: {
    accessFrom?: {
      namespaceSelectors: {
        matchLabels?: {
          [k: string]: string;
        };
      }[];
    };
    certSecretRef?: {
      name: string;
    };
    insecure?: boolean;
    interval?: string;
    passCredentials?: boolean;
    provider?: "generic" | "aws" | "azure" | "gcp";
    secretRef?: {
      name: string;
    };
    suspend?: boolean;
    timeout?: string;
    type?: "default" | "oci";
    url: string;
  };
  status?: {
    artifact?: {
      digest: string;
      lastUpdateTime: string;
      metadata?: {
        [k: string]: string;
      };
      path: string;
      revision: string;
      size?: number;
      url: string;
    };
    conditions?: {
      lastTransitionTime: string;
      message: string;
      observedGeneration?: number;
      reason: string;
      status: "True" | "False" | "Unknown";
      type: string;
    }[];
    lastHandledReconcileAt?: string;
    observedGeneration?: number;
    url?: string;
  };
}

export interface OCIRepository {
  apiVersion: "source.toolkit.fluxcd.io/v1";
  spec?: {
    certSecretRef?: {
      name: string;
    };
    ignore?: string;
    insecure?: boolean;
    interval: string;
    layerSelector?: {
      mediaType?: string;
      operation?: "extract" | "copy";
    };
    provider?: "generic" | "aws" | "azure" | "gcp";
    proxySecretRef?: {
      name: string;
    };
    ref?: {
      digest?: string;
      semver?: string;
      semverFilter?: string;
      tag?: string;
    };
    secretRef?: {
      name: string;
    };
    serviceAccountName?: string;
    suspend?: boolean;
    timeout?: string;
    url: string;
    verify?: {
      matchOIDCIdentity?: {
        issuer: string;
        subject: string;
      }[];
      provider?: "cosign" | "notation";
      secretRef?: {
        name: string;
      };
      trustedRootSecretRef?: {
        name: string;
      };
    };
  };
  status?: {
    artifact?: {
      digest: string;
      lastUpdateTime: string;
      metadata?: {
        [k: string]: string;
      };
      path: string;
      revision: string;
      size?: number;
      url: string;
    };
    conditions?: {
      lastTransitionTime: string;
      message: string;
      observedGeneration?: number;
      reason: string;
      status: "True" | "False" | "Unknown";
      type: string;
    }[];
    lastHandledReconcileAt?: string;
    observedGeneration?: number;
    observedIgnore?: string;
    observedLayerSelector?: {
      mediaType?: string;
      operation?: "extract" | "copy";
    };
    url?: string;
  };
}

export interface Kustomization {
  apiVersion: "kustomize.toolkit.fluxcd.io/v1";
  spec?: {
    buildMetadata?: ("originAnnotations" | "transformerAnnotations")[];
    commonMetadata?: {
      annotations?: {
        [k: string]: string;
      };
      labels?: {
        [k: string]: string;
      };
    };
    components?: string[];
    decryption?: {
      provider: "sops";
      secretRef?: {
        name: string;
      };
      serviceAccountName?: string;
    };
    deletionPolicy?: "MirrorPrune" | "Delete" | "WaitForTermination" | "Orphan";
    dependsOn?: {
      name: string;
      namespace?: string;
      readyExpr?: string;
    }[];
    force?: boolean;
    healthCheckExprs?: {
      apiVersion: string;
      current: string;
      failed?: string;
      inProgress?: string;
      kind?: string;
    }[];
    healthChecks?: {
      apiVersion?: string;
      kind: string;
      name: string;
      namespace?: string;
    }[];
    ignore?: {
      paths: string[];
      target?: {
        annotationSelector?: string;
        group?: string;
        kind?: string;
        labelSelector?: string;
        name?: string;
        namespace?: string;
        version?: string;
      };
    }[];
    ignoreMissingComponents?: boolean;
    images?: {
      digest?: string;
      name: string;
      newName?: string;
      newTag?: string;
    }[];
    interval: string;
    kubeConfig?: {
      configMapRef?: {
        name: string;
      };
      secretRef?: {
        key?: string;
        name: string;
      };
    };
    namePrefix?: string;
    nameSuffix?: string;
    patches?: {
      patch: string;
      target?: {
        annotationSelector?: string;
        group?: string;
        kind?: string;
        labelSelector?: string;
        name?: string;
        namespace?: string;
        version?: string;
      };
    }[];
    path?: string;
    postBuild?: {
      substitute?: {
        [k: string]: string;
      };
      substituteFrom?: {
        kind: "Secret" | "ConfigMap";
        name: string;
        optional?: boolean;
      }[];
      substituteStrategy?: "WithVariables" | "Always";
    };
    prune: boolean;
    retryInterval?: string;
    serviceAccountName?: string;
    sourceRef: {
      apiVersion?: string;
      kind: "OCIRepository" | "GitRepository" | "Bucket" | "ExternalArtifact";
      name: string;
      namespace?: string;
    };
    suspend?: boolean;
    targetNamespace?: string;
    timeout?: string;
    wait?: boolean;
  };
  status?: {
    conditions?: {
      lastTransitionTime: string;
      message: string;
      observedGeneration?: number;
      reason: string;
      status: "True" | "False" | "Unknown";
      type: string;
    }[];
    history?: {
      digest: string;
      firstReconciled: string;
      lastReconciled: string;
      lastReconciledDuration: string;
      lastReconciledStatus: string;
      metadata?: {
        [k: string]: string;
      };
      totalReconciliations: number;
    }[];
    inventory?: {
      entries: {
        id: string;
        v: string;
      }[];
    };
    lastAppliedOriginRevision?: string;
    lastAppliedRevision?: string;
    lastAttemptedRevision?: string;
    lastHandledReconcileAt?: string;
    observedGeneration?: number;
  };
}

export interface HelmRelease {
  apiVersion: "helm.toolkit.fluxcd.io/v2";
  spec?: {
    chart?: {
      metadata?: {
        annotations?: {
          [k: string]: string;
        };
        labels?: {
          [k: string]: string;
        };
      };
      spec: {
        chart: string;
        ignoreMissingValuesFiles?: boolean;
        interval?: string;
        reconcileStrategy?: "ChartVersion" | "Revision";
        sourceRef: {
          apiVersion?: string;
          kind: "HelmRepository" | "GitRepository" | "Bucket";
          name: string;
          namespace?: string;
        };
        valuesFiles?: string[];
        verify?: {
          provider?: "cosign" | "notation";
          secretRef?: {
            name: string;
          };
        };
        version?: string;
      };
    };
    chartRef?: {
      apiVersion?: string;
      kind: "OCIRepository" | "HelmChart" | "ExternalArtifact";
      name: string;
      namespace?: string;
    };
    commonMetadata?: {
      annotations?: {
        [k: string]: string;
      };
      labels?: {
        [k: string]: string;
      };
    };
    dependsOn?: {
      name: string;
      namespace?: string;
      readyExpr?: string;
    }[];
    driftDetection?: {
      ignore?: {
        paths: string[];
        target?: {
          annotationSelector?: string;
          group?: string;
          kind?: string;
          labelSelector?: string;
          name?: string;
          namespace?: string;
          version?: string;
        };
      }[];
      mode?: "enabled" | "warn" | "disabled";
    };
    healthCheckExprs?: {
      apiVersion: string;
      current: string;
      failed?: string;
      inProgress?: string;
      kind?: string;
    }[];
    install?: {
      crds?: "Skip" | "Create" | "CreateReplace";
      createNamespace?: boolean;
      disableHooks?: boolean;
      disableOpenAPIValidation?: boolean;
      disableSchemaValidation?: boolean;
      disableTakeOwnership?: boolean;
      disableWait?: boolean;
      disableWaitForJobs?: boolean;
      remediation?: {
        ignoreTestFailures?: boolean;
        remediateLastFailure?: boolean;
        retries?: number;
      };
      replace?: boolean;
      serverSideApply?: boolean;
      skipCRDs?: boolean;
      strategy?: {
        name: "RemediateOnFailure" | "RetryOnFailure";
        retryInterval?: string;
      };
      timeout?: string;
    };
    interval: string;
    kubeConfig?: {
      configMapRef?: {
        name: string;
      };
      secretRef?: {
        key?: string;
        name: string;
      };
    };
    maxHistory?: number;
    persistentClient?: boolean;
    postRenderStrategy?: "nohooks" | "combined" | "separate";
    postRenderers?: {
      kustomize?: {
        images?: {
          digest?: string;
          name: string;
          newName?: string;
          newTag?: string;
        }[];
        patches?: {
          patch: string;
          target?: {
            annotationSelector?: string;
            group?: string;
            kind?: string;
            labelSelector?: string;
            name?: string;
            namespace?: string;
            version?: string;
          };
        }[];
      };
    }[];
    releaseName?: string;
    rollback?: {
      cleanupOnFail?: boolean;
      disableHooks?: boolean;
      disableWait?: boolean;
      disableWaitForJobs?: boolean;
      force?: boolean;
      recreate?: boolean;
      serverSideApply?: "enabled" | "disabled" | "auto";
      timeout?: string;
    };
    serviceAccountName?: string;
    storageNamespace?: string;
    suspend?: boolean;
    targetNamespace?: string;
    test?: {
      enable?: boolean;
      filters?: {
        exclude?: boolean;
        name: string;
      }[];
      ignoreFailures?: boolean;
      timeout?: string;
    };
    timeout?: string;
    uninstall?: {
      deletionPropagation?: "background" | "foreground" | "orphan";
      disableHooks?: boolean;
      disableWait?: boolean;
      keepHistory?: boolean;
      timeout?: string;
    };
    upgrade?: {
      chartNameChangeStrategy?: "InPlaceUpdate" | "Reinstall";
      cleanupOnFail?: boolean;
      crds?: "Skip" | "Create" | "CreateReplace";
      disableHooks?: boolean;
      disableOpenAPIValidation?: boolean;
      disableSchemaValidation?: boolean;
      disableTakeOwnership?: boolean;
      disableWait?: boolean;
      disableWaitForJobs?: boolean;
      force?: boolean;
      preserveValues?: boolean;
      remediation?: {
        ignoreTestFailures?: boolean;
        remediateLastFailure?: boolean;
        retries?: number;
        strategy?: "rollback" | "uninstall";
      };
      serverSideApply?: "enabled" | "disabled" | "auto";
      strategy?: {
        name: "RemediateOnFailure" | "RetryOnFailure";
        retryInterval?: string;
      };
      timeout?: string;
    };
    values?: unknown;
    valuesFrom?: {
      kind: "Secret" | "ConfigMap";
      literal?: boolean;
      name: string;
      optional?: boolean;
      targetPath?: string;
      valuesKey?: string;
    }[];
    waitStrategy?: {
      name: "poller" | "legacy";
    };
  };
  status?: {
    conditions?: {
      lastTransitionTime: string;
      message: string;
      observedGeneration?: number;
      reason: string;
      status: "True" | "False" | "Unknown";
      type: string;
    }[];
    failures?: number;
    helmChart?: string;
    history?: {
      action?: string;
      apiVersion?: string;
      appVersion?: string;
      chartName: string;
      chartVersion: string;
      configDigest: string;
      deleted?: string;
      digest: string;
      firstDeployed: string;
      lastDeployed: string;
      name: string;
      namespace: string;
      ociDigest?: string;
      status: string;
      testHooks?: {
        [k: string]: {
          lastCompleted?: string;
          lastStarted?: string;
          phase?: string;
        };
      };
      version: number;
    }[];
    installFailures?: number;
    inventory?: {
      entries: {
        id: string;
        v: string;
      }[];
    };
    lastAttemptedConfigDigest?: string;
    lastAttemptedGeneration?: number;
    lastAttemptedReleaseAction?: "install" | "upgrade";
    lastAttemptedReleaseActionDuration?: string;
    lastAttemptedRevision?: string;
    lastAttemptedRevisionDigest?: string;
    lastAttemptedValuesChecksum?: string;
    lastHandledForceAt?: string;
    lastHandledReconcileAt?: string;
    lastHandledResetAt?: string;
    lastReleaseRevision?: number;
    observedCommonMetadataDigest?: string;
    observedGeneration?: number;
    observedPostRenderersDigest?: string;
    storageNamespace?: string;
    upgradeFailures?: number;
  };
}
