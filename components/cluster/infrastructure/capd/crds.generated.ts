// Written by `npm run types` from the pinned CRDs of the kinds in crds.json. Do not edit.
import type {} from "../../../../lib/kinds";

declare module "../../../../lib/kinds" {
  interface Kinds {
    DevCluster: DevCluster;
    DevMachine: DevMachine;
    DevMachineTemplate: DevMachineTemplate;
  }
}

export interface DevCluster {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta2";
  spec?: {
    backend: {
      docker?: {
        failureDomains?: {
          attributes?: {
            [k: string]: string;
          };
          controlPlane?: boolean;
          name: string;
        }[];
        loadBalancer?: {
          customHAProxyConfigTemplateRef?: {
            name?: string;
          };
          imageRepository?: string;
          imageTag?: string;
        };
      };
      inMemory?: Record<string, never>;
    };
    controlPlaneEndpoint?: {
      host?: string;
      port?: number;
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
    deprecated?: {
      v1beta1?: {
        conditions?: {
          lastTransitionTime: string;
          message?: string;
          reason?: string;
          severity?: string;
          status: string;
          type: string;
        }[];
      };
    };
    failureDomains?: {
      attributes?: {
        [k: string]: string;
      };
      controlPlane?: boolean;
      name: string;
    }[];
    initialization?: {
      provisioned?: boolean;
    };
  };
}

export interface DevMachine {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta2";
  spec?: {
    backend: {
      docker?: {
        bootstrapTimeout?: string;
        bootstrapped?: boolean;
        customImage?: string;
        extraMounts?: {
          containerPath?: string;
          hostPath?: string;
          readOnly?: boolean;
        }[];
        preLoadImages?: string[];
      };
      inMemory?: {
        apiServer?: {
          provisioning?: {
            startupDuration: string;
            startupJitter?: string;
          };
        };
        etcd?: {
          provisioning?: {
            startupDuration: string;
            startupJitter?: string;
          };
        };
        node?: {
          provisioning?: {
            startupDuration: string;
            startupJitter?: string;
          };
        };
        vm?: {
          provisioning?: {
            startupDuration: string;
            startupJitter?: string;
          };
        };
      };
    };
    providerID?: string;
  };
  status?: {
    addresses?: {
      address: string;
      type: "Hostname" | "ExternalIP" | "InternalIP" | "ExternalDNS" | "InternalDNS";
    }[];
    backend?: {
      docker?: {
        loadBalancerConfigured?: boolean;
      };
    };
    conditions?: {
      lastTransitionTime: string;
      message: string;
      observedGeneration?: number;
      reason: string;
      status: "True" | "False" | "Unknown";
      type: string;
    }[];
    deprecated?: {
      v1beta1?: {
        conditions?: {
          lastTransitionTime: string;
          message?: string;
          reason?: string;
          severity?: string;
          status: string;
          type: string;
        }[];
      };
    };
    failureDomain?: string;
    initialization?: {
      provisioned?: boolean;
    };
  };
}

export interface DevMachineTemplate {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta2";
  spec?: {
    template: {
      metadata?: {
        annotations?: {
          [k: string]: string;
        };
        labels?: {
          [k: string]: string;
        };
      };
      spec: {
        backend: {
          docker?: {
            bootstrapTimeout?: string;
            bootstrapped?: boolean;
            customImage?: string;
            extraMounts?: {
              containerPath?: string;
              hostPath?: string;
              readOnly?: boolean;
            }[];
            preLoadImages?: string[];
          };
          inMemory?: {
            apiServer?: {
              provisioning?: {
                startupDuration: string;
                startupJitter?: string;
              };
            };
            etcd?: {
              provisioning?: {
                startupDuration: string;
                startupJitter?: string;
              };
            };
            node?: {
              provisioning?: {
                startupDuration: string;
                startupJitter?: string;
              };
            };
            vm?: {
              provisioning?: {
                startupDuration: string;
                startupJitter?: string;
              };
            };
          };
        };
        providerID?: string;
      };
    };
  };
  status?: {
    capacity?: {
      [k: string]: number | string;
    };
  };
}
