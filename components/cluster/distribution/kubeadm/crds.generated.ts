// Written by `npm run types` from the pinned CRDs of the kinds in crds.json. Do not edit.
import type {} from "../../../../lib/kinds";

declare module "../../../../lib/kinds" {
  interface Kinds {
    KubeadmConfigTemplate: KubeadmConfigTemplate;
    KubeadmControlPlane: KubeadmControlPlane;
  }
}

export interface KubeadmConfigTemplate {
  apiVersion: "bootstrap.cluster.x-k8s.io/v1beta2";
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
      spec?: {
        bootCommands?: string[];
        clusterConfiguration?: {
          apiServer?: {
            certSANs?: string[];
            extraArgs?: {
              name: string;
              value: string;
            }[];
            extraEnvs?: {
              name: string;
              value?: string;
              valueFrom?: {
                configMapKeyRef?: {
                  key: string;
                  name?: string;
                  optional?: boolean;
                };
                fieldRef?: {
                  apiVersion?: string;
                  fieldPath: string;
                };
                fileKeyRef?: {
                  key: string;
                  optional?: boolean;
                  path: string;
                  volumeName: string;
                };
                resourceFieldRef?: {
                  containerName?: string;
                  divisor?: number | string;
                  resource: string;
                };
                secretKeyRef?: {
                  key: string;
                  name?: string;
                  optional?: boolean;
                };
              };
            }[];
            extraVolumes?: {
              hostPath: string;
              mountPath: string;
              name: string;
              pathType?: string;
              readOnly?: boolean;
            }[];
          };
          caCertificateValidityPeriodDays?: number;
          certificateValidityPeriodDays?: number;
          certificatesDir?: string;
          controlPlaneEndpoint?: string;
          controllerManager?: {
            extraArgs?: {
              name: string;
              value: string;
            }[];
            extraEnvs?: {
              name: string;
              value?: string;
              valueFrom?: {
                configMapKeyRef?: {
                  key: string;
                  name?: string;
                  optional?: boolean;
                };
                fieldRef?: {
                  apiVersion?: string;
                  fieldPath: string;
                };
                fileKeyRef?: {
                  key: string;
                  optional?: boolean;
                  path: string;
                  volumeName: string;
                };
                resourceFieldRef?: {
                  containerName?: string;
                  divisor?: number | string;
                  resource: string;
                };
                secretKeyRef?: {
                  key: string;
                  name?: string;
                  optional?: boolean;
                };
              };
            }[];
            extraVolumes?: {
              hostPath: string;
              mountPath: string;
              name: string;
              pathType?: string;
              readOnly?: boolean;
            }[];
          };
          dns?: {
            imageRepository?: string;
            imageTag?: string;
          };
          encryptionAlgorithm?: "ECDSA-P256" | "ECDSA-P384" | "RSA-2048" | "RSA-3072" | "RSA-4096";
          etcd?: {
            external?: {
              caFile: string;
              certFile: string;
              endpoints: string[];
              keyFile: string;
            };
            local?: {
              dataDir?: string;
              extraArgs?: {
                name: string;
                value: string;
              }[];
              extraEnvs?: {
                name: string;
                value?: string;
                valueFrom?: {
                  configMapKeyRef?: {
                    key: string;
                    name?: string;
                    optional?: boolean;
                  };
                  fieldRef?: {
                    apiVersion?: string;
                    fieldPath: string;
                  };
                  fileKeyRef?: {
                    key: string;
                    optional?: boolean;
                    path: string;
                    volumeName: string;
                  };
                  resourceFieldRef?: {
                    containerName?: string;
                    divisor?: number | string;
                    resource: string;
                  };
                  secretKeyRef?: {
                    key: string;
                    name?: string;
                    optional?: boolean;
                  };
                };
              }[];
              imageRepository?: string;
              imageTag?: string;
              peerCertSANs?: string[];
              serverCertSANs?: string[];
            };
          };
          featureGates?: {
            [k: string]: boolean;
          };
          imageRepository?: string;
          scheduler?: {
            extraArgs?: {
              name: string;
              value: string;
            }[];
            extraEnvs?: {
              name: string;
              value?: string;
              valueFrom?: {
                configMapKeyRef?: {
                  key: string;
                  name?: string;
                  optional?: boolean;
                };
                fieldRef?: {
                  apiVersion?: string;
                  fieldPath: string;
                };
                fileKeyRef?: {
                  key: string;
                  optional?: boolean;
                  path: string;
                  volumeName: string;
                };
                resourceFieldRef?: {
                  containerName?: string;
                  divisor?: number | string;
                  resource: string;
                };
                secretKeyRef?: {
                  key: string;
                  name?: string;
                  optional?: boolean;
                };
              };
            }[];
            extraVolumes?: {
              hostPath: string;
              mountPath: string;
              name: string;
              pathType?: string;
              readOnly?: boolean;
            }[];
          };
        };
        diskSetup?: {
          filesystems?: {
            device: string;
            extraOpts?: string[];
            filesystem: string;
            label?: string;
            overwrite?: boolean;
            partition?: string;
            replaceFS?: string;
          }[];
          partitions?: {
            device: string;
            diskLayout?: {
              partitionType?: string;
              percentage: number;
            }[];
            layout?: boolean;
            overwrite?: boolean;
            tableType?: "mbr" | "gpt";
          }[];
        };
        files?: {
          append?: boolean;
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
        format?: "cloud-config" | "ignition";
        ignition?: {
          containerLinuxConfig?: {
            additionalConfig?: string;
            strict?: boolean;
          };
        };
        initConfiguration?: {
          bootstrapTokens?: {
            description?: string;
            expires?: string;
            groups?: string[];
            token: string;
            ttlSeconds?: number;
            usages?: string[];
          }[];
          localAPIEndpoint?: {
            advertiseAddress?: string;
            bindPort?: number;
          };
          nodeRegistration?: {
            criSocket?: string;
            ignorePreflightErrors?: string[];
            imagePullPolicy?: "Always" | "IfNotPresent" | "Never";
            imagePullSerial?: boolean;
            kubeletExtraArgs?: {
              name: string;
              value: string;
            }[];
            name?: string;
            taints?: {
              effect: string;
              key: string;
              timeAdded?: string;
              value?: string;
            }[];
          };
          patches?: {
            directory?: string;
          };
          skipPhases?: string[];
          timeouts?: {
            controlPlaneComponentHealthCheckSeconds?: number;
            discoverySeconds?: number;
            etcdAPICallSeconds?: number;
            kubeletHealthCheckSeconds?: number;
            kubernetesAPICallSeconds?: number;
            tlsBootstrapSeconds?: number;
          };
        };
        joinConfiguration?: {
          caCertPath?: string;
          controlPlane?: {
            localAPIEndpoint?: {
              advertiseAddress?: string;
              bindPort?: number;
            };
          };
          discovery?: {
            bootstrapToken?: {
              apiServerEndpoint?: string;
              caCertHashes?: string[];
              token?: string;
              unsafeSkipCAVerification?: boolean;
            };
            file?: {
              kubeConfig?: {
                cluster?: {
                  certificateAuthorityData?: string;
                  insecureSkipTLSVerify?: boolean;
                  proxyURL?: string;
                  server?: string;
                  tlsServerName?: string;
                };
                user: {
                  authProvider?: {
                    config?: {
                      [k: string]: string;
                    };
                    name: string;
                  };
                  exec?: {
                    apiVersion?: string;
                    args?: string[];
                    command: string;
                    env?: {
                      name: string;
                      value: string;
                    }[];
                    provideClusterInfo?: boolean;
                  };
                };
              };
              kubeConfigPath: string;
            };
            tlsBootstrapToken?: string;
          };
          nodeRegistration?: {
            criSocket?: string;
            ignorePreflightErrors?: string[];
            imagePullPolicy?: "Always" | "IfNotPresent" | "Never";
            imagePullSerial?: boolean;
            kubeletExtraArgs?: {
              name: string;
              value: string;
            }[];
            name?: string;
            taints?: {
              effect: string;
              key: string;
              timeAdded?: string;
              value?: string;
            }[];
          };
          patches?: {
            directory?: string;
          };
          skipPhases?: string[];
          timeouts?: {
            controlPlaneComponentHealthCheckSeconds?: number;
            discoverySeconds?: number;
            etcdAPICallSeconds?: number;
            kubeletHealthCheckSeconds?: number;
            kubernetesAPICallSeconds?: number;
            tlsBootstrapSeconds?: number;
          };
        };
        mounts?: string[][];
        ntp?: {
          enabled?: boolean;
          servers?: string[];
        };
        postKubeadmCommands?: string[];
        preKubeadmCommands?: string[];
        users?: {
          gecos?: string;
          groups?: string;
          homeDir?: string;
          inactive?: boolean;
          lockPassword?: boolean;
          name: string;
          passwd?: string;
          passwdFrom?: {
            secret: {
              key: string;
              name: string;
            };
          };
          primaryGroup?: string;
          shell?: string;
          sshAuthorizedKeys?: string[];
          sudo?: string;
        }[];
        verbosity?: number;
      };
    };
  };
}

export interface KubeadmControlPlane {
  apiVersion: "controlplane.cluster.x-k8s.io/v1beta2";
  spec: {
    kubeadmConfigSpec?: {
      bootCommands?: string[];
      clusterConfiguration?: {
        apiServer?: {
          certSANs?: string[];
          extraArgs?: {
            name: string;
            value: string;
          }[];
          extraEnvs?: {
            name: string;
            value?: string;
            valueFrom?: {
              configMapKeyRef?: {
                key: string;
                name?: string;
                optional?: boolean;
              };
              fieldRef?: {
                apiVersion?: string;
                fieldPath: string;
              };
              fileKeyRef?: {
                key: string;
                optional?: boolean;
                path: string;
                volumeName: string;
              };
              resourceFieldRef?: {
                containerName?: string;
                divisor?: number | string;
                resource: string;
              };
              secretKeyRef?: {
                key: string;
                name?: string;
                optional?: boolean;
              };
            };
          }[];
          extraVolumes?: {
            hostPath: string;
            mountPath: string;
            name: string;
            pathType?: string;
            readOnly?: boolean;
          }[];
        };
        caCertificateValidityPeriodDays?: number;
        certificateValidityPeriodDays?: number;
        certificatesDir?: string;
        controlPlaneEndpoint?: string;
        controllerManager?: {
          extraArgs?: {
            name: string;
            value: string;
          }[];
          extraEnvs?: {
            name: string;
            value?: string;
            valueFrom?: {
              configMapKeyRef?: {
                key: string;
                name?: string;
                optional?: boolean;
              };
              fieldRef?: {
                apiVersion?: string;
                fieldPath: string;
              };
              fileKeyRef?: {
                key: string;
                optional?: boolean;
                path: string;
                volumeName: string;
              };
              resourceFieldRef?: {
                containerName?: string;
                divisor?: number | string;
                resource: string;
              };
              secretKeyRef?: {
                key: string;
                name?: string;
                optional?: boolean;
              };
            };
          }[];
          extraVolumes?: {
            hostPath: string;
            mountPath: string;
            name: string;
            pathType?: string;
            readOnly?: boolean;
          }[];
        };
        dns?: {
          imageRepository?: string;
          imageTag?: string;
        };
        encryptionAlgorithm?: "ECDSA-P256" | "ECDSA-P384" | "RSA-2048" | "RSA-3072" | "RSA-4096";
        etcd?: {
          external?: {
            caFile: string;
            certFile: string;
            endpoints: string[];
            keyFile: string;
          };
          local?: {
            dataDir?: string;
            extraArgs?: {
              name: string;
              value: string;
            }[];
            extraEnvs?: {
              name: string;
              value?: string;
              valueFrom?: {
                configMapKeyRef?: {
                  key: string;
                  name?: string;
                  optional?: boolean;
                };
                fieldRef?: {
                  apiVersion?: string;
                  fieldPath: string;
                };
                fileKeyRef?: {
                  key: string;
                  optional?: boolean;
                  path: string;
                  volumeName: string;
                };
                resourceFieldRef?: {
                  containerName?: string;
                  divisor?: number | string;
                  resource: string;
                };
                secretKeyRef?: {
                  key: string;
                  name?: string;
                  optional?: boolean;
                };
              };
            }[];
            imageRepository?: string;
            imageTag?: string;
            peerCertSANs?: string[];
            serverCertSANs?: string[];
          };
        };
        featureGates?: {
          [k: string]: boolean;
        };
        imageRepository?: string;
        scheduler?: {
          extraArgs?: {
            name: string;
            value: string;
          }[];
          extraEnvs?: {
            name: string;
            value?: string;
            valueFrom?: {
              configMapKeyRef?: {
                key: string;
                name?: string;
                optional?: boolean;
              };
              fieldRef?: {
                apiVersion?: string;
                fieldPath: string;
              };
              fileKeyRef?: {
                key: string;
                optional?: boolean;
                path: string;
                volumeName: string;
              };
              resourceFieldRef?: {
                containerName?: string;
                divisor?: number | string;
                resource: string;
              };
              secretKeyRef?: {
                key: string;
                name?: string;
                optional?: boolean;
              };
            };
          }[];
          extraVolumes?: {
            hostPath: string;
            mountPath: string;
            name: string;
            pathType?: string;
            readOnly?: boolean;
          }[];
        };
      };
      diskSetup?: {
        filesystems?: {
          device: string;
          extraOpts?: string[];
          filesystem: string;
          label?: string;
          overwrite?: boolean;
          partition?: string;
          replaceFS?: string;
        }[];
        partitions?: {
          device: string;
          diskLayout?: {
            partitionType?: string;
            percentage: number;
          }[];
          layout?: boolean;
          overwrite?: boolean;
          tableType?: "mbr" | "gpt";
        }[];
      };
      files?: {
        append?: boolean;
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
      format?: "cloud-config" | "ignition";
      ignition?: {
        containerLinuxConfig?: {
          additionalConfig?: string;
          strict?: boolean;
        };
      };
      initConfiguration?: {
        bootstrapTokens?: {
          description?: string;
          expires?: string;
          groups?: string[];
          token: string;
          ttlSeconds?: number;
          usages?: string[];
        }[];
        localAPIEndpoint?: {
          advertiseAddress?: string;
          bindPort?: number;
        };
        nodeRegistration?: {
          criSocket?: string;
          ignorePreflightErrors?: string[];
          imagePullPolicy?: "Always" | "IfNotPresent" | "Never";
          imagePullSerial?: boolean;
          kubeletExtraArgs?: {
            name: string;
            value: string;
          }[];
          name?: string;
          taints?: {
            effect: string;
            key: string;
            timeAdded?: string;
            value?: string;
          }[];
        };
        patches?: {
          directory?: string;
        };
        skipPhases?: string[];
        timeouts?: {
          controlPlaneComponentHealthCheckSeconds?: number;
          discoverySeconds?: number;
          etcdAPICallSeconds?: number;
          kubeletHealthCheckSeconds?: number;
          kubernetesAPICallSeconds?: number;
          tlsBootstrapSeconds?: number;
        };
      };
      joinConfiguration?: {
        caCertPath?: string;
        controlPlane?: {
          localAPIEndpoint?: {
            advertiseAddress?: string;
            bindPort?: number;
          };
        };
        discovery?: {
          bootstrapToken?: {
            apiServerEndpoint?: string;
            caCertHashes?: string[];
            token?: string;
            unsafeSkipCAVerification?: boolean;
          };
          file?: {
            kubeConfig?: {
              cluster?: {
                certificateAuthorityData?: string;
                insecureSkipTLSVerify?: boolean;
                proxyURL?: string;
                server?: string;
                tlsServerName?: string;
              };
              user: {
                authProvider?: {
                  config?: {
                    [k: string]: string;
                  };
                  name: string;
                };
                exec?: {
                  apiVersion?: string;
                  args?: string[];
                  command: string;
                  env?: {
                    name: string;
                    value: string;
                  }[];
                  provideClusterInfo?: boolean;
                };
              };
            };
            kubeConfigPath: string;
          };
          tlsBootstrapToken?: string;
        };
        nodeRegistration?: {
          criSocket?: string;
          ignorePreflightErrors?: string[];
          imagePullPolicy?: "Always" | "IfNotPresent" | "Never";
          imagePullSerial?: boolean;
          kubeletExtraArgs?: {
            name: string;
            value: string;
          }[];
          name?: string;
          taints?: {
            effect: string;
            key: string;
            timeAdded?: string;
            value?: string;
          }[];
        };
        patches?: {
          directory?: string;
        };
        skipPhases?: string[];
        timeouts?: {
          controlPlaneComponentHealthCheckSeconds?: number;
          discoverySeconds?: number;
          etcdAPICallSeconds?: number;
          kubeletHealthCheckSeconds?: number;
          kubernetesAPICallSeconds?: number;
          tlsBootstrapSeconds?: number;
        };
      };
      mounts?: string[][];
      ntp?: {
        enabled?: boolean;
        servers?: string[];
      };
      postKubeadmCommands?: string[];
      preKubeadmCommands?: string[];
      users?: {
        gecos?: string;
        groups?: string;
        homeDir?: string;
        inactive?: boolean;
        lockPassword?: boolean;
        name: string;
        passwd?: string;
        passwdFrom?: {
          secret: {
            key: string;
            name: string;
          };
        };
        primaryGroup?: string;
        shell?: string;
        sshAuthorizedKeys?: string[];
        sudo?: string;
      }[];
      verbosity?: number;
    };
    machineNaming?: {
      template?: string;
    };
    machineTemplate: {
      metadata?: {
        annotations?: {
          [k: string]: string;
        };
        labels?: {
          [k: string]: string;
        };
      };
      spec: {
        deletion?: {
          nodeDeletionTimeoutSeconds?: number;
          nodeDrainTimeoutSeconds?: number;
          nodeVolumeDetachTimeoutSeconds?: number;
        };
        infrastructureRef: {
          apiGroup: string;
          kind: string;
          name: string;
        };
        readinessGates?: {
          conditionType: string;
          polarity?: "Positive" | "Negative";
        }[];
        taints?: {
          effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
          key: string;
          propagation: "Always" | "OnInitialization";
          value?: string;
        }[];
      };
    };
    remediation?: {
      maxRetry?: number;
      minHealthyPeriodSeconds?: number;
      retryPeriodSeconds?: number;
    };
    replicas?: number;
    rollout?: {
      after?: string;
      before?: {
        certificatesExpiryDays?: number;
      };
      strategy?: {
        rollingUpdate?: {
          maxSurge?: number | string;
        };
        type: "RollingUpdate";
      };
    };
    version: string;
  };
  status?: {
    availableReplicas?: number;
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
        failureMessage?: string;
        failureReason?: string;
        readyReplicas?: number;
        unavailableReplicas?: number;
        updatedReplicas?: number;
      };
    };
    initialization?: {
      controlPlaneInitialized?: boolean;
    };
    lastRemediation?: {
      machine: string;
      retryCount: number;
      time: string;
    };
    observedGeneration?: number;
    readyReplicas?: number;
    replicas?: number;
    selector?: string;
    upToDateReplicas?: number;
    version?: string;
  };
}
