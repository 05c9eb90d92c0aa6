// Written by `npm run types` from the pinned CRDs of the kinds in crds.json. Do not edit.
import type {} from "../../lib/kinds";

declare module "../../lib/kinds" {
  interface Kinds {
    Cluster: Cluster;
    Machine: Machine;
    MachineDeployment: MachineDeployment;
    MachineHealthCheck: MachineHealthCheck;
    Certificate: Certificate;
    Issuer: Issuer;
  }
}

export interface Cluster {
  apiVersion: "cluster.x-k8s.io/v1beta2";
  spec: {
    availabilityGates?: {
      conditionType: string;
      polarity?: "Positive" | "Negative";
    }[];
    clusterNetwork?: {
      apiServerPort?: number;
      pods?: {
        cidrBlocks: string[];
      };
      serviceDomain?: string;
      services?: {
        cidrBlocks: string[];
      };
    };
    controlPlaneEndpoint?: {
      host?: string;
      port?: number;
    };
    controlPlaneRef?: {
      apiGroup: string;
      kind: string;
      name: string;
    };
    infrastructureRef?: {
      apiGroup: string;
      kind: string;
      name: string;
    };
    paused?: boolean;
    topology?: {
      classRef: {
        name: string;
        namespace?: string;
      };
      controlPlane?: {
        deletion?: {
          nodeDeletionTimeoutSeconds?: number;
          nodeDrainTimeoutSeconds?: number;
          nodeVolumeDetachTimeoutSeconds?: number;
        };
        healthCheck?: {
          checks?: {
            nodeStartupTimeoutSeconds?: number;
            unhealthyMachineConditions?: {
              status: "True" | "False" | "Unknown";
              timeoutSeconds: number;
              type: string;
            }[];
            unhealthyNodeConditions?: {
              status: string;
              timeoutSeconds: number;
              type: string;
            }[];
          };
          enabled?: boolean;
          remediation?: {
            templateRef?: {
              apiVersion: string;
              kind: string;
              name: string;
            };
            triggerIf?: {
              unhealthyInRange?: string;
              unhealthyLessThanOrEqualTo?: number | string;
            };
          };
        };
        metadata?: {
          annotations?: {
            [k: string]: string;
          };
          labels?: {
            [k: string]: string;
          };
        };
        readinessGates?: {
          conditionType: string;
          polarity?: "Positive" | "Negative";
        }[];
        replicas?: number;
        rollout?: {
          after?: string;
        };
        taints?: {
          effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
          key: string;
          propagation: "Always" | "OnInitialization";
          value?: string;
        }[];
        variables?: {
          overrides?: {
            name: string;
            value: unknown;
          }[];
        };
      };
      variables?: {
        name: string;
        value: unknown;
      }[];
      version: string;
      workers?: {
        machineDeployments?: {
          class: string;
          deletion?: {
            nodeDeletionTimeoutSeconds?: number;
            nodeDrainTimeoutSeconds?: number;
            nodeVolumeDetachTimeoutSeconds?: number;
            order?: "Random" | "Newest" | "Oldest";
          };
          failureDomain?: string;
          healthCheck?: {
            checks?: {
              nodeStartupTimeoutSeconds?: number;
              unhealthyMachineConditions?: {
                status: "True" | "False" | "Unknown";
                timeoutSeconds: number;
                type: string;
              }[];
              unhealthyNodeConditions?: {
                status: string;
                timeoutSeconds: number;
                type: string;
              }[];
            };
            enabled?: boolean;
            remediation?: {
              maxInFlight?: number | string;
              templateRef?: {
                apiVersion: string;
                kind: string;
                name: string;
              };
              triggerIf?: {
                unhealthyInRange?: string;
                unhealthyLessThanOrEqualTo?: number | string;
              };
            };
          };
          metadata?: {
            annotations?: {
              [k: string]: string;
            };
            labels?: {
              [k: string]: string;
            };
          };
          minReadySeconds?: number;
          name: string;
          readinessGates?: {
            conditionType: string;
            polarity?: "Positive" | "Negative";
          }[];
          replicas?: number;
          rollout?: {
            after?: string;
            strategy?: {
              rollingUpdate?: {
                maxSurge?: number | string;
                maxUnavailable?: number | string;
              };
              type: "RollingUpdate" | "OnDelete";
            };
          };
          taints?: {
            effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
            key: string;
            propagation: "Always" | "OnInitialization";
            value?: string;
          }[];
          variables?: {
            overrides?: {
              name: string;
              value: unknown;
            }[];
          };
        }[];
        machinePools?: {
          class: string;
          deletion?: {
            nodeDeletionTimeoutSeconds?: number;
            nodeDrainTimeoutSeconds?: number;
            nodeVolumeDetachTimeoutSeconds?: number;
          };
          failureDomains?: string[];
          metadata?: {
            annotations?: {
              [k: string]: string;
            };
            labels?: {
              [k: string]: string;
            };
          };
          minReadySeconds?: number;
          name: string;
          replicas?: number;
          taints?: {
            effect: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
            key: string;
            propagation: "Always" | "OnInitialization";
            value?: string;
          }[];
          variables?: {
            overrides?: {
              name: string;
              value: unknown;
            }[];
          };
        }[];
      };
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
    controlPlane?: {
      availableReplicas?: number;
      desiredReplicas?: number;
      readyReplicas?: number;
      replicas?: number;
      upToDateReplicas?: number;
    };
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
      controlPlaneInitialized?: boolean;
      infrastructureProvisioned?: boolean;
    };
    observedGeneration?: number;
    phase?: "Pending" | "Provisioning" | "Provisioned" | "Deleting" | "Failed" | "Unknown";
    workers?: {
      availableReplicas?: number;
      desiredReplicas?: number;
      readyReplicas?: number;
      replicas?: number;
      upToDateReplicas?: number;
    };
  };
}

export interface Machine {
  apiVersion: "cluster.x-k8s.io/v1beta2";
  spec: {
    bootstrap: {
      configRef?: {
        apiGroup: string;
        kind: string;
        name: string;
      };
      dataSecretName?: string;
    };
    clusterName: string;
    deletion?: {
      nodeDeletionTimeoutSeconds?: number;
      nodeDrainTimeoutSeconds?: number;
      nodeVolumeDetachTimeoutSeconds?: number;
    };
    failureDomain?: string;
    infrastructureRef: {
      apiGroup: string;
      kind: string;
      name: string;
    };
    minReadySeconds?: number;
    providerID?: string;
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
    version?: string;
  };
  status?: {
    addresses?: {
      address: string;
      type: "Hostname" | "ExternalIP" | "InternalIP" | "ExternalDNS" | "InternalDNS";
    }[];
    certificatesExpiryDate?: string;
    conditions?: {
      lastTransitionTime: string;
      message: string;
      observedGeneration?: number;
      reason: string;
      status: "True" | "False" | "Unknown";
      type: string;
    }[];
    deletion?: {
      nodeDrainStartTime?: string;
      waitForNodeVolumeDetachStartTime?: string;
    };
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
      };
    };
    failureDomain?: string;
    initialization?: {
      bootstrapDataSecretCreated?: boolean;
      infrastructureProvisioned?: boolean;
    };
    lastUpdated?: string;
    nodeInfo?: {
      architecture: string;
      bootID: string;
      containerRuntimeVersion: string;
      kernelVersion: string;
      kubeProxyVersion: string;
      kubeletVersion: string;
      machineID: string;
      operatingSystem: string;
      osImage: string;
      swap?: {
        capacity?: number;
      };
      systemUUID: string;
    };
    nodeRef?: {
      name: string;
    };
    observedGeneration?: number;
    phase?:
      | "Pending"
      | "Provisioning"
      | "Provisioned"
      | "Running"
      | "Updating"
      | "Deleting"
      | "Deleted"
      | "Failed"
      | "Unknown";
  };
}

export interface MachineDeployment {
  apiVersion: "cluster.x-k8s.io/v1beta2";
  spec: {
    clusterName: string;
    deletion?: {
      order?: "Random" | "Newest" | "Oldest";
    };
    machineNaming?: {
      template?: string;
    };
    paused?: boolean;
    remediation?: {
      maxInFlight?: number | string;
    };
    replicas?: number;
    rollout?: {
      after?: string;
      strategy?: {
        rollingUpdate?: {
          maxSurge?: number | string;
          maxUnavailable?: number | string;
        };
        type: "RollingUpdate" | "OnDelete";
      };
    };
    selector: {
      matchExpressions?: {
        key: string;
        operator: string;
        values?: string[];
      }[];
      matchLabels?: {
        [k: string]: string;
      };
    };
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
        bootstrap: {
          configRef?: {
            apiGroup: string;
            kind: string;
            name: string;
          };
          dataSecretName?: string;
        };
        clusterName: string;
        deletion?: {
          nodeDeletionTimeoutSeconds?: number;
          nodeDrainTimeoutSeconds?: number;
          nodeVolumeDetachTimeoutSeconds?: number;
        };
        failureDomain?: string;
        infrastructureRef: {
          apiGroup: string;
          kind: string;
          name: string;
        };
        minReadySeconds?: number;
        providerID?: string;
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
        version?: string;
      };
    };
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
        availableReplicas?: number;
        conditions?: {
          lastTransitionTime: string;
          message?: string;
          reason?: string;
          severity?: string;
          status: string;
          type: string;
        }[];
        readyReplicas?: number;
        unavailableReplicas?: number;
        updatedReplicas?: number;
      };
    };
    observedGeneration?: number;
    phase?: "ScalingUp" | "ScalingDown" | "Running" | "Failed" | "Unknown";
    readyReplicas?: number;
    replicas?: number;
    selector?: string;
    upToDateReplicas?: number;
  };
}

export interface MachineHealthCheck {
  apiVersion: "cluster.x-k8s.io/v1beta2";
  spec: {
    checks?: {
      nodeStartupTimeoutSeconds?: number;
      unhealthyMachineConditions?: {
        status: "True" | "False" | "Unknown";
        timeoutSeconds: number;
        type: string;
      }[];
      unhealthyNodeConditions?: {
        status: string;
        timeoutSeconds: number;
        type: string;
      }[];
    };
    clusterName: string;
    remediation?: {
      templateRef?: {
        apiVersion: string;
        kind: string;
        name: string;
      };
      triggerIf?: {
        unhealthyInRange?: string;
        unhealthyLessThanOrEqualTo?: number | string;
      };
    };
    selector: {
      matchExpressions?: {
        key: string;
        operator: string;
        values?: string[];
      }[];
      matchLabels?: {
        [k: string]: string;
      };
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
    currentHealthy?: number;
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
    expectedMachines?: number;
    observedGeneration?: number;
    remediationsAllowed?: number;
    targets?: string[];
  };
}

export interface Certificate {
  apiVersion: "cert-manager.io/v1";
  spec?: {
    additionalOutputFormats?: {
      type: "DER" | "CombinedPEM";
    }[];
    commonName?: string;
    dnsNames?: string[];
    duration?: string;
    emailAddresses?: string[];
    encodeUsagesInRequest?: boolean;
    ipAddresses?: string[];
    isCA?: boolean;
    issuerRef: {
      group?: string;
      kind?: string;
      name: string;
    };
    keystores?: {
      jks?: {
        alias?: string;
        create: boolean;
        password?: string;
        passwordSecretRef?: {
          key?: string;
          name: string;
        };
      };
      pkcs12?: {
        create: boolean;
        password?: string;
        passwordSecretRef?: {
          key?: string;
          name: string;
        };
        profile?: "LegacyRC2" | "LegacyDES" | "Modern2023" | "Modern2026";
      };
    };
    literalSubject?: string;
    nameConstraints?: {
      critical?: boolean;
      excluded?: {
        dnsDomains?: string[];
        emailAddresses?: string[];
        ipRanges?: string[];
        uriDomains?: string[];
      };
      permitted?: {
        dnsDomains?: string[];
        emailAddresses?: string[];
        ipRanges?: string[];
        uriDomains?: string[];
      };
    };
    otherNames?: {
      oid?: string;
      utf8Value?: string;
    }[];
    privateKey?: {
      algorithm?: "RSA" | "ECDSA" | "Ed25519";
      encoding?: "PKCS1" | "PKCS8";
      rotationPolicy?: "Never" | "Always";
      size?: number;
    };
    renewBefore?: string;
    renewBeforePercentage?: number;
    renewal?: {
      policy?: "RenewBefore" | "Disabled";
      windows?: {
        cron: string;
        timezone?: string;
        windowDuration: string;
      }[];
    };
    revisionHistoryLimit?: number;
    secretName: string;
    secretTemplate?: {
      annotations?: {
        [k: string]: string;
      };
      labels?: {
        [k: string]: string;
      };
    };
    signatureAlgorithm?:
      | "SHA256WithRSA"
      | "SHA384WithRSA"
      | "SHA512WithRSA"
      | "ECDSAWithSHA256"
      | "ECDSAWithSHA384"
      | "ECDSAWithSHA512"
      | "PureEd25519";
    subject?: {
      countries?: string[];
      localities?: string[];
      organizationalUnits?: string[];
      organizations?: string[];
      postalCodes?: string[];
      provinces?: string[];
      serialNumber?: string;
      streetAddresses?: string[];
    };
    uris?: string[];
    usages?: (
      | "signing"
      | "digital signature"
      | "content commitment"
      | "key encipherment"
      | "key agreement"
      | "data encipherment"
      | "cert sign"
      | "crl sign"
      | "encipher only"
      | "decipher only"
      | "any"
      | "server auth"
      | "client auth"
      | "code signing"
      | "email protection"
      | "s/mime"
      | "ipsec end system"
      | "ipsec tunnel"
      | "ipsec user"
      | "timestamping"
      | "ocsp signing"
      | "microsoft sgc"
      | "netscape sgc"
    )[];
  };
  status?: {
    acme?: {
      ari?: {
        explanationURL?: string;
        lastChecked?: string;
        lastError?: string;
        nextCheck?: string;
        suggestedWindow?: {
          end: string;
          start: string;
        };
      };
    };
    conditions?: {
      lastTransitionTime?: string;
      message?: string;
      observedGeneration?: number;
      reason?: string;
      status: "True" | "False" | "Unknown";
      type: string;
    }[];
    failedIssuanceAttempts?: number;
    lastFailureTime?: string;
    nextPrivateKeySecretName?: string;
    notAfter?: string;
    notBefore?: string;
    renewalTime?: string;
    revision?: number;
  };
}

export interface Issuer {
  apiVersion: "cert-manager.io/v1";
  spec: {
    acme?: {
      caBundle?: string;
      disableAccountKeyGeneration?: boolean;
      email?: string;
      enableDurationFeature?: boolean;
      externalAccountBinding?: {
        keyAlgorithm?: "HS256" | "HS384" | "HS512";
        keyID: string;
        keySecretRef: {
          key?: string;
          name: string;
        };
      };
      preferredChain?: string;
      privateKeySecretRef: {
        key?: string;
        name: string;
      };
      profile?: string;
      server: string;
      skipTLSVerify?: boolean;
      solvers?: {
        dns01?: {
          acmeDNS?: {
            accountSecretRef: {
              key?: string;
              name: string;
            };
            host: string;
          };
          akamai?: {
            accessTokenSecretRef: {
              key?: string;
              name: string;
            };
            clientSecretSecretRef: {
              key?: string;
              name: string;
            };
            clientTokenSecretRef: {
              key?: string;
              name: string;
            };
            serviceConsumerDomain: string;
          };
          azureDNS?: {
            clientID?: string;
            clientSecretSecretRef?: {
              key?: string;
              name: string;
            };
            environment?: "AzurePublicCloud" | "AzureChinaCloud" | "AzureGermanCloud" | "AzureUSGovernmentCloud";
            hostedZoneName?: string;
            managedIdentity?: {
              clientID?: string;
              resourceID?: string;
              tenantID?: string;
            };
            resourceGroupName: string;
            subscriptionID: string;
            tenantID?: string;
            zoneType?: "AzurePublicZone" | "AzurePrivateZone";
          };
          cloudDNS?: {
            hostedZoneName?: string;
            project: string;
            serviceAccountSecretRef?: {
              key?: string;
              name: string;
            };
          };
          cloudflare?: {
            apiKeySecretRef?: {
              key?: string;
              name: string;
            };
            apiTokenSecretRef?: {
              key?: string;
              name: string;
            };
            email?: string;
          };
          cnameStrategy?: "None" | "Follow";
          digitalocean?: {
            tokenSecretRef: {
              key?: string;
              name: string;
            };
          };
          rfc2136?: {
            nameserver: string;
            protocol?: "TCP" | "UDP";
            tsigAlgorithm?: string;
            tsigKeyName?: string;
            tsigSecretSecretRef?: {
              key?: string;
              name: string;
            };
          };
          route53?: {
            accessKeyID?: string;
            accessKeyIDSecretRef?: {
              key?: string;
              name: string;
            };
            auth?: {
              kubernetes: {
                serviceAccountRef: {
                  audiences?: string[];
                  name: string;
                };
              };
            };
            hostedZoneID?: string;
            region?: string;
            role?: string;
            secretAccessKeySecretRef?: {
              key?: string;
              name: string;
            };
          };
          webhook?: {
            config?: unknown;
            groupName: string;
            solverName: string;
          };
        };
        http01?: {
          gatewayHTTPRoute?: {
            labels?: {
              [k: string]: string;
            };
            parentRefs?: {
              group?: string;
              kind?: string;
              name: string;
              namespace?: string;
              port?: number;
              sectionName?: string;
            }[];
            podTemplate?: {
              metadata?: {
                annotations?: {
                  [k: string]: string;
                };
                labels?: {
                  [k: string]: string;
                };
              };
              spec?: {
                affinity?: {
                  nodeAffinity?: {
                    preferredDuringSchedulingIgnoredDuringExecution?: {
                      preference: {
                        matchExpressions?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                        matchFields?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                      };
                      weight: number;
                    }[];
                    requiredDuringSchedulingIgnoredDuringExecution?: {
                      nodeSelectorTerms: {
                        matchExpressions?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                        matchFields?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                      }[];
                    };
                  };
                  podAffinity?: {
                    preferredDuringSchedulingIgnoredDuringExecution?: {
                      podAffinityTerm: {
                        labelSelector?: {
                          matchExpressions?: {
                            key: string;
                            operator: string;
                            values?: string[];
                          }[];
                          matchLabels?: {
                            [k: string]: string;
                          };
                        };
                        matchLabelKeys?: string[];
                        mismatchLabelKeys?: string[];
                        namespaceSelector?: {
                          matchExpressions?: {
                            key: string;
                            operator: string;
                            values?: string[];
                          }[];
                          matchLabels?: {
                            [k: string]: string;
                          };
                        };
                        namespaces?: string[];
                        topologyKey: string;
                      };
                      weight: number;
                    }[];
                    requiredDuringSchedulingIgnoredDuringExecution?: {
                      labelSelector?: {
                        matchExpressions?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                        matchLabels?: {
                          [k: string]: string;
                        };
                      };
                      matchLabelKeys?: string[];
                      mismatchLabelKeys?: string[];
                      namespaceSelector?: {
                        matchExpressions?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                        matchLabels?: {
                          [k: string]: string;
                        };
                      };
                      namespaces?: string[];
                      topologyKey: string;
                    }[];
                  };
                  podAntiAffinity?: {
                    preferredDuringSchedulingIgnoredDuringExecution?: {
                      podAffinityTerm: {
                        labelSelector?: {
                          matchExpressions?: {
                            key: string;
                            operator: string;
                            values?: string[];
                          }[];
                          matchLabels?: {
                            [k: string]: string;
                          };
                        };
                        matchLabelKeys?: string[];
                        mismatchLabelKeys?: string[];
                        namespaceSelector?: {
                          matchExpressions?: {
                            key: string;
                            operator: string;
                            values?: string[];
                          }[];
                          matchLabels?: {
                            [k: string]: string;
                          };
                        };
                        namespaces?: string[];
                        topologyKey: string;
                      };
                      weight: number;
                    }[];
                    requiredDuringSchedulingIgnoredDuringExecution?: {
                      labelSelector?: {
                        matchExpressions?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                        matchLabels?: {
                          [k: string]: string;
                        };
                      };
                      matchLabelKeys?: string[];
                      mismatchLabelKeys?: string[];
                      namespaceSelector?: {
                        matchExpressions?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                        matchLabels?: {
                          [k: string]: string;
                        };
                      };
                      namespaces?: string[];
                      topologyKey: string;
                    }[];
                  };
                };
                imagePullSecrets?: {
                  name?: string;
                }[];
                nodeSelector?: {
                  [k: string]: string;
                };
                priorityClassName?: string;
                resources?: {
                  limits?: {
                    [k: string]: number | string;
                  };
                  requests?: {
                    [k: string]: number | string;
                  };
                };
                securityContext?: {
                  fsGroup?: number;
                  fsGroupChangePolicy?: string;
                  runAsGroup?: number;
                  runAsNonRoot?: boolean;
                  runAsUser?: number;
                  seLinuxOptions?: {
                    level?: string;
                    role?: string;
                    type?: string;
                    user?: string;
                  };
                  seccompProfile?: {
                    localhostProfile?: string;
                    type: string;
                  };
                  supplementalGroups?: number[];
                  sysctls?: {
                    name: string;
                    value: string;
                  }[];
                };
                serviceAccountName?: string;
                tolerations?: {
                  effect?: string;
                  key?: string;
                  operator?: string;
                  tolerationSeconds?: number;
                  value?: string;
                }[];
              };
            };
            serviceType?: string;
          };
          ingress?: {
            class?: string;
            ingressClassName?: string;
            ingressTemplate?: {
              metadata?: {
                annotations?: {
                  [k: string]: string;
                };
                labels?: {
                  [k: string]: string;
                };
              };
            };
            name?: string;
            podTemplate?: {
              metadata?: {
                annotations?: {
                  [k: string]: string;
                };
                labels?: {
                  [k: string]: string;
                };
              };
              spec?: {
                affinity?: {
                  nodeAffinity?: {
                    preferredDuringSchedulingIgnoredDuringExecution?: {
                      preference: {
                        matchExpressions?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                        matchFields?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                      };
                      weight: number;
                    }[];
                    requiredDuringSchedulingIgnoredDuringExecution?: {
                      nodeSelectorTerms: {
                        matchExpressions?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                        matchFields?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                      }[];
                    };
                  };
                  podAffinity?: {
                    preferredDuringSchedulingIgnoredDuringExecution?: {
                      podAffinityTerm: {
                        labelSelector?: {
                          matchExpressions?: {
                            key: string;
                            operator: string;
                            values?: string[];
                          }[];
                          matchLabels?: {
                            [k: string]: string;
                          };
                        };
                        matchLabelKeys?: string[];
                        mismatchLabelKeys?: string[];
                        namespaceSelector?: {
                          matchExpressions?: {
                            key: string;
                            operator: string;
                            values?: string[];
                          }[];
                          matchLabels?: {
                            [k: string]: string;
                          };
                        };
                        namespaces?: string[];
                        topologyKey: string;
                      };
                      weight: number;
                    }[];
                    requiredDuringSchedulingIgnoredDuringExecution?: {
                      labelSelector?: {
                        matchExpressions?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                        matchLabels?: {
                          [k: string]: string;
                        };
                      };
                      matchLabelKeys?: string[];
                      mismatchLabelKeys?: string[];
                      namespaceSelector?: {
                        matchExpressions?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                        matchLabels?: {
                          [k: string]: string;
                        };
                      };
                      namespaces?: string[];
                      topologyKey: string;
                    }[];
                  };
                  podAntiAffinity?: {
                    preferredDuringSchedulingIgnoredDuringExecution?: {
                      podAffinityTerm: {
                        labelSelector?: {
                          matchExpressions?: {
                            key: string;
                            operator: string;
                            values?: string[];
                          }[];
                          matchLabels?: {
                            [k: string]: string;
                          };
                        };
                        matchLabelKeys?: string[];
                        mismatchLabelKeys?: string[];
                        namespaceSelector?: {
                          matchExpressions?: {
                            key: string;
                            operator: string;
                            values?: string[];
                          }[];
                          matchLabels?: {
                            [k: string]: string;
                          };
                        };
                        namespaces?: string[];
                        topologyKey: string;
                      };
                      weight: number;
                    }[];
                    requiredDuringSchedulingIgnoredDuringExecution?: {
                      labelSelector?: {
                        matchExpressions?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                        matchLabels?: {
                          [k: string]: string;
                        };
                      };
                      matchLabelKeys?: string[];
                      mismatchLabelKeys?: string[];
                      namespaceSelector?: {
                        matchExpressions?: {
                          key: string;
                          operator: string;
                          values?: string[];
                        }[];
                        matchLabels?: {
                          [k: string]: string;
                        };
                      };
                      namespaces?: string[];
                      topologyKey: string;
                    }[];
                  };
                };
                imagePullSecrets?: {
                  name?: string;
                }[];
                nodeSelector?: {
                  [k: string]: string;
                };
                priorityClassName?: string;
                resources?: {
                  limits?: {
                    [k: string]: number | string;
                  };
                  requests?: {
                    [k: string]: number | string;
                  };
                };
                securityContext?: {
                  fsGroup?: number;
                  fsGroupChangePolicy?: string;
                  runAsGroup?: number;
                  runAsNonRoot?: boolean;
                  runAsUser?: number;
                  seLinuxOptions?: {
                    level?: string;
                    role?: string;
                    type?: string;
                    user?: string;
                  };
                  seccompProfile?: {
                    localhostProfile?: string;
                    type: string;
                  };
                  supplementalGroups?: number[];
                  sysctls?: {
                    name: string;
                    value: string;
                  }[];
                };
                serviceAccountName?: string;
                tolerations?: {
                  effect?: string;
                  key?: string;
                  operator?: string;
                  tolerationSeconds?: number;
                  value?: string;
                }[];
              };
            };
            serviceType?: string;
          };
        };
        selector?: {
          dnsNames?: string[];
          dnsZones?: string[];
          matchLabels?: {
            [k: string]: string;
          };
        };
        waitInsteadOfSelfCheck?: string;
      }[];
    };
    ca?: {
      crlDistributionPoints?: string[];
      issuingCertificateURLs?: string[];
      ocspServers?: string[];
      secretName: string;
    };
    selfSigned?: {
      crlDistributionPoints?: string[];
    };
    vault?: {
      auth: {
        appRole?: {
          path: string;
          roleId: string;
          secretRef: {
            key?: string;
            name: string;
          };
        };
        aws?: {
          iamRoleArn?: string;
          mountPath?: string;
          region?: string;
          role: string;
          serviceAccountRef?: {
            audiences?: string[];
            name: string;
          };
          vaultHeaderValue?: string;
        };
        clientCertificate?: {
          mountPath?: string;
          name?: string;
          secretName?: string;
        };
        kubernetes?: {
          mountPath?: string;
          role: string;
          secretRef?: {
            key?: string;
            name: string;
          };
          serviceAccountRef?: {
            audiences?: string[];
            name: string;
          };
        };
        tokenSecretRef?: {
          key?: string;
          name: string;
        };
      };
      caBundle?: string;
      caBundleSecretRef?: {
        key?: string;
        name: string;
      };
      clientCertSecretRef?: {
        key?: string;
        name: string;
      };
      clientKeySecretRef?: {
        key?: string;
        name: string;
      };
      namespace?: string;
      path: string;
      server: string;
      serverName?: string;
    };
    venafi?: {
      cloud?: {
        apiTokenSecretRef: {
          key?: string;
          name: string;
        };
        url?: string;
      };
      ngts?: {
        credentialsRef: {
          name: string;
        };
        tokenEndpoint?: string;
        tsgID: string;
        url?: string;
      };
      tpp?: {
        caBundle?: string;
        caBundleSecretRef?: {
          key?: string;
          name: string;
        };
        credentialsRef: {
          name: string;
        };
        url: string;
      };
      zone: string;
    };
  };
  status?: {
    acme?: {
      lastPrivateKeyHash?: string;
      lastRegisteredEmail?: string;
      uri?: string;
    };
    conditions?: {
      lastTransitionTime?: string;
      message?: string;
      observedGeneration?: number;
      reason?: string;
      status: "True" | "False" | "Unknown";
      type: string;
    }[];
  };
}
