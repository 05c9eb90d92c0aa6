// Written by `npm run types` from the pinned CRDs of the kinds in crds.json. Do not edit.
import type {} from "../../../../lib/kinds";

declare module "../../../../lib/kinds" {
  interface Kinds {
    CK8sConfigTemplate: CK8sConfigTemplate;
    CK8sControlPlane: CK8sControlPlane;
  }
}

export interface CK8sConfigTemplate {
  apiVersion: "bootstrap.cluster.x-k8s.io/v1beta2";
  spec?: {
    template: {
      spec?: {
        ExtraK8sAPIServerProxyArgs?: {
          [k: string]: string;
        };
        additionalUserData?: {
          [k: string]: string;
        };
        airGapped?: boolean;
        bootCommands?: string[];
        bootstrapConfig?: {
          content?: string;
          contentFrom?: {
            secret: {
              key: string;
              name: string;
            };
          };
        };
        channel?: string;
        controlPlane?: {
          cloudProvider?: string;
          datastoreServersSecretRef?: {
            key?: string;
            name: string;
          };
          datastoreType?: string;
          etcdPeerPort?: number;
          etcdPort?: number;
          extraKubeAPIServerArgs?: {
            [k: string]: string;
          };
          extraKubeControllerManagerArgs?: {
            [k: string]: string;
          };
          extraKubeSchedulerArgs?: {
            [k: string]: string;
          };
          extraSANs?: string[];
          microclusterAddress?: string;
          microclusterPort?: number;
          nodeTaints?: string[];
        };
        extraContainerdArgs?: {
          [k: string]: string;
        };
        extraKubeProxyArgs?: {
          [k: string]: string;
        };
        extraKubeletArgs?: {
          [k: string]: string;
        };
        files?: {
          content?: string;
          contentFrom?: {
            secret: {
              key: string;
              name: string;
            };
          };
          encoding?: "base64" | "gzip" | "gzip+base64";
          owner?: string;
          path: string;
          permissions?: string;
        }[];
        httpProxy?: string;
        httpsProxy?: string;
        initConfig?: {
          annotations?: {
            [k: string]: string;
          };
          enableDefaultDNS?: boolean;
          enableDefaultGateway?: boolean;
          enableDefaultIngress?: boolean;
          enableDefaultLoadBalancer?: boolean;
          enableDefaultLocalStorage?: boolean;
          enableDefaultMetricsServer?: boolean;
          enableDefaultNetwork?: boolean;
        };
        localPath?: string;
        noProxy?: string;
        nodeName?: string;
        postRunCommands?: string[];
        preRunCommands?: string[];
        revision?: string;
        snapstoreProxyDomain?: string;
        snapstoreProxyId?: string;
        snapstoreProxyScheme?: "http" | "https";
        version?: string;
      };
    };
  };
}

export interface CK8sControlPlane {
  apiVersion: "controlplane.cluster.x-k8s.io/v1beta2";
  spec?: {
    machineTemplate?: {
      infrastructureTemplate: {
        apiVersion?: string;
        fieldPath?: string;
        kind?: string;
        name?: string;
        namespace?: string;
        resourceVersion?: string;
        uid?: string;
      };
      metadata?: {
        annotations?: {
          [k: string]: string;
        };
        labels?: {
          [k: string]: string;
        };
      };
      nodeDeletionTimeout?: string;
      nodeDrainTimeout?: string;
      nodeVolumeDetachTimeout?: string;
    };
    remediationStrategy?: {
      maxRetry?: number;
      minHealthyPeriod?: string;
      retryPeriod?: string;
    };
    replicas?: number;
    rolloutAfter?: string;
    rolloutStrategy?: {
      rollingUpdate?: {
        maxSurge?: number | string;
      };
    };
    spec?: {
      ExtraK8sAPIServerProxyArgs?: {
        [k: string]: string;
      };
      additionalUserData?: {
        [k: string]: string;
      };
      airGapped?: boolean;
      bootCommands?: string[];
      bootstrapConfig?: {
        content?: string;
        contentFrom?: {
          secret: {
            key: string;
            name: string;
          };
        };
      };
      channel?: string;
      controlPlane?: {
        cloudProvider?: string;
        datastoreServersSecretRef?: {
          key?: string;
          name: string;
        };
        datastoreType?: string;
        etcdPeerPort?: number;
        etcdPort?: number;
        extraKubeAPIServerArgs?: {
          [k: string]: string;
        };
        extraKubeControllerManagerArgs?: {
          [k: string]: string;
        };
        extraKubeSchedulerArgs?: {
          [k: string]: string;
        };
        extraSANs?: string[];
        microclusterAddress?: string;
        microclusterPort?: number;
        nodeTaints?: string[];
      };
      extraContainerdArgs?: {
        [k: string]: string;
      };
      extraKubeProxyArgs?: {
        [k: string]: string;
      };
      extraKubeletArgs?: {
        [k: string]: string;
      };
      files?: {
        content?: string;
        contentFrom?: {
          secret: {
            key: string;
            name: string;
          };
        };
        encoding?: "base64" | "gzip" | "gzip+base64";
        owner?: string;
        path: string;
        permissions?: string;
      }[];
      httpProxy?: string;
      httpsProxy?: string;
      initConfig?: {
        annotations?: {
          [k: string]: string;
        };
        enableDefaultDNS?: boolean;
        enableDefaultGateway?: boolean;
        enableDefaultIngress?: boolean;
        enableDefaultLoadBalancer?: boolean;
        enableDefaultLocalStorage?: boolean;
        enableDefaultMetricsServer?: boolean;
        enableDefaultNetwork?: boolean;
      };
      localPath?: string;
      noProxy?: string;
      nodeName?: string;
      postRunCommands?: string[];
      preRunCommands?: string[];
      revision?: string;
      snapstoreProxyDomain?: string;
      snapstoreProxyId?: string;
      snapstoreProxyScheme?: "http" | "https";
      version?: string;
    };
    version: string;
  };
  status?: {
    conditions?: {
      lastTransitionTime: string;
      message?: string;
      reason?: string;
      severity?: string;
      status: string;
      type: string;
    }[];
    failureMessage?: string;
    failureReason?: string;
    initialized?: boolean;
    lastRemediation?: {
      machine: string;
      retryCount: number;
      timestamp: string;
    };
    observedGeneration?: number;
    ready?: boolean;
    readyReplicas?: number;
    replicas?: number;
    selector?: string;
    unavailableReplicas?: number;
    updatedReplicas?: number;
    version?: string;
  };
}
