// Written by `npm run types` from the pinned CRDs of the kinds in crds.json. Do not edit.
import type {} from "../../../../lib/kinds";

declare module "../../../../lib/kinds" {
  interface Kinds {
    Metal3Cluster: Metal3Cluster;
    Metal3DataTemplate: Metal3DataTemplate;
    Metal3Machine: Metal3Machine;
    Metal3MachineTemplate: Metal3MachineTemplate;
    BareMetalHost: BareMetalHost;
    IPPool: IPPool;
    Ironic: Ironic;
  }
}

export interface Metal3Cluster {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta2";
  spec?: {
    cloudProviderEnabled?: boolean;
    controlPlaneEndpoint?: {
      host?: string;
      port?: number;
    };
    failureDomains?: {
      attributes?: {
        [k: string]: string;
      };
      controlPlane?: boolean;
      name: string;
    }[];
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
      provisioned?: boolean;
    };
    lastUpdated?: string;
  };
}

export interface Metal3DataTemplate {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta2";
  spec?: {
    clusterName: string;
    metaData?: {
      dnsServersFromPool?: {
        apiGroup?: string;
        key: string;
        kind?: string;
        name: string;
      }[];
      fromAnnotations?: {
        annotation: string;
        key: string;
        object: "machine" | "metal3machine" | "baremetalhost";
      }[];
      fromHostInterfaces?: {
        fromBootMAC?: boolean;
        interface?: string;
        key: string;
      }[];
      fromLabels?: {
        key: string;
        label: string;
        object: "machine" | "metal3machine" | "baremetalhost";
      }[];
      gatewaysFromPool?: {
        apiGroup?: string;
        key: string;
        kind?: string;
        name: string;
      }[];
      indexes?: {
        key: string;
        offset?: number;
        prefix?: string;
        step?: number;
        suffix?: string;
      }[];
      ipAddressesFromPool?: {
        apiGroup?: string;
        key: string;
        kind?: string;
        name: string;
      }[];
      namespaces?: {
        key: string;
      }[];
      objectNames?: {
        key: string;
        object: "machine" | "metal3machine" | "baremetalhost";
      }[];
      prefixesFromPool?: {
        apiGroup?: string;
        key: string;
        kind?: string;
        name: string;
      }[];
      strings?: {
        key: string;
        value: string;
      }[];
    };
    networkData?: {
      links?: {
        bonds?: {
          bondLinks?: string[];
          bondMode:
            "balance-rr" | "active-backup" | "balance-xor" | "broadcast" | "balance-tlb" | "balance-alb" | "802.3ad";
          bondXmitHashPolicy?: "layer2" | "layer3+4" | "layer2+3";
          id: string;
          macAddress: {
            fromAnnotation?: {
              annotation: string;
              object: "machine" | "metal3machine" | "baremetalhost";
            };
            fromHostInterface?: string;
            string?: string;
          };
          mtu?: number;
          name?: string;
          parameters: {
            name: string;
            value?: Record<string, unknown>;
          }[];
        }[];
        ethernets?: {
          id: string;
          macAddress: {
            fromAnnotation?: {
              annotation: string;
              object: "machine" | "metal3machine" | "baremetalhost";
            };
            fromHostInterface?: string;
            string?: string;
          };
          mtu?: number;
          name?: string;
          type: "bridge" | "dvs" | "hw_veb" | "hyperv" | "ovs" | "tap" | "vhostuser" | "vif" | "phy";
        }[];
        vlans?: {
          id: string;
          macAddress: {
            fromAnnotation?: {
              annotation: string;
              object: "machine" | "metal3machine" | "baremetalhost";
            };
            fromHostInterface?: string;
            string?: string;
          };
          mtu?: number;
          name?: string;
          vlanID: number;
          vlanLink: string;
        }[];
      };
      networks?: {
        ipv4?: {
          fromPoolAnnotation?: {
            annotation: string;
            object: "machine" | "metal3machine" | "baremetalhost";
          };
          fromPoolRef?: {
            apiGroup?: string;
            kind?: string;
            name: string;
          };
          id: string;
          ipAddressFromIPPool?: string;
          link: string;
          routes?: {
            gateway: {
              fromIPPool?: string;
              fromPoolAnnotation?: {
                annotation: string;
                object: "machine" | "metal3machine" | "baremetalhost";
              };
              fromPoolRef?: {
                apiGroup?: string;
                kind?: string;
                name: string;
              };
              string?: string;
            };
            network: string;
            prefix?: number;
            services?: {
              dns?: string[];
              dnsFromIPPool?: string;
            };
          }[];
        }[];
        ipv4DHCP?: {
          id: string;
          link: string;
          routes?: {
            gateway: {
              fromIPPool?: string;
              fromPoolAnnotation?: {
                annotation: string;
                object: "machine" | "metal3machine" | "baremetalhost";
              };
              fromPoolRef?: {
                apiGroup?: string;
                kind?: string;
                name: string;
              };
              string?: string;
            };
            network: string;
            prefix?: number;
            services?: {
              dns?: string[];
              dnsFromIPPool?: string;
            };
          }[];
        }[];
        ipv6?: {
          fromPoolAnnotation?: {
            annotation: string;
            object: "machine" | "metal3machine" | "baremetalhost";
          };
          fromPoolRef?: {
            apiGroup?: string;
            kind?: string;
            name: string;
          };
          id: string;
          ipAddressFromIPPool?: string;
          link: string;
          routes?: {
            gateway: {
              fromIPPool?: string;
              fromPoolAnnotation?: {
                annotation: string;
                object: "machine" | "metal3machine" | "baremetalhost";
              };
              fromPoolRef?: {
                apiGroup?: string;
                kind?: string;
                name: string;
              };
              string?: string;
            };
            network: string;
            prefix?: number;
            services?: {
              dns?: string[];
              dnsFromIPPool?: string;
            };
          }[];
        }[];
        ipv6DHCP?: {
          id: string;
          link: string;
          routes?: {
            gateway: {
              fromIPPool?: string;
              fromPoolAnnotation?: {
                annotation: string;
                object: "machine" | "metal3machine" | "baremetalhost";
              };
              fromPoolRef?: {
                apiGroup?: string;
                kind?: string;
                name: string;
              };
              string?: string;
            };
            network: string;
            prefix?: number;
            services?: {
              dns?: string[];
              dnsFromIPPool?: string;
            };
          }[];
        }[];
        ipv6SLAAC?: {
          id: string;
          link: string;
          routes?: {
            gateway: {
              fromIPPool?: string;
              fromPoolAnnotation?: {
                annotation: string;
                object: "machine" | "metal3machine" | "baremetalhost";
              };
              fromPoolRef?: {
                apiGroup?: string;
                kind?: string;
                name: string;
              };
              string?: string;
            };
            network: string;
            prefix?: number;
            services?: {
              dns?: string[];
              dnsFromIPPool?: string;
            };
          }[];
        }[];
      };
      services?: {
        dns?: string[];
        dnsFromIPPool?: string;
      };
    };
  };
  status?: {
    indexes?: {
      index: number;
      name: string;
    }[];
    lastUpdated?: string;
  };
}

export interface Metal3Machine {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta2";
  spec?: {
    automatedCleaningMode?: "metadata" | "disabled";
    customDeploy?: {
      method: string;
    };
    dataTemplate?: {
      name?: string;
      namespace?: string;
    };
    failureDomain?: string;
    hostSelector?: {
      matchExpressions?: {
        key: string;
        operator: string;
        values: string[];
      }[];
      matchLabels?: {
        [k: string]: string;
      };
    };
    image?: {
      checksum: string;
      checksumType?: "md5" | "sha256" | "sha512";
      diskFormat?: "raw" | "qcow2" | "vdi" | "vmdk" | "live-iso";
      url: string;
    };
    metaData?: {
      name?: string;
      namespace?: string;
    };
    networkData?: {
      name?: string;
      namespace?: string;
    };
    providerID?: string;
    userData?: {
      name?: string;
      namespace?: string;
    };
  };
  status?: {
    addresses?: {
      address: string;
      type: "Hostname" | "ExternalIP" | "InternalIP" | "ExternalDNS" | "InternalDNS";
    }[];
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
      };
    };
    initialization?: {
      provisioned?: boolean;
    };
    lastUpdated?: string;
    metaData?: {
      name?: string;
      namespace?: string;
    };
    networkData?: {
      name?: string;
      namespace?: string;
    };
    renderedData?: {
      name?: string;
      namespace?: string;
    };
    userData?: {
      name?: string;
      namespace?: string;
    };
  };
}

export interface Metal3MachineTemplate {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta2";
  spec: {
    nodeReuse?: boolean;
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
        automatedCleaningMode?: "metadata" | "disabled";
        customDeploy?: {
          method: string;
        };
        dataTemplate?: {
          name?: string;
          namespace?: string;
        };
        failureDomain?: string;
        hostSelector?: {
          matchExpressions?: {
            key: string;
            operator: string;
            values: string[];
          }[];
          matchLabels?: {
            [k: string]: string;
          };
        };
        image?: {
          checksum: string;
          checksumType?: "md5" | "sha256" | "sha512";
          diskFormat?: "raw" | "qcow2" | "vdi" | "vmdk" | "live-iso";
          url: string;
        };
        metaData?: {
          name?: string;
          namespace?: string;
        };
        networkData?: {
          name?: string;
          namespace?: string;
        };
        providerID?: string;
        userData?: {
          name?: string;
          namespace?: string;
        };
      };
    };
  };
}

export interface BareMetalHost {
  apiVersion: "metal3.io/v1alpha1";
  spec?: {
    architecture?: string;
    automatedCleaningMode?: "metadata" | "disabled";
    bmc?: {
      address: string;
      credentialsName: string;
      disableCertificateVerification?: boolean;
    };
    bootMACAddress?: string;
    bootMode?: "UEFI" | "UEFISecureBoot" | "legacy";
    consumerRef?: {
      apiVersion?: string;
      fieldPath?: string;
      kind?: string;
      name?: string;
      namespace?: string;
      resourceVersion?: string;
      uid?: string;
    };
    customDeploy?: {
      method: string;
    };
    description?: string;
    disablePowerOff?: boolean;
    externallyProvisioned?: boolean;
    firmware?: {
      simultaneousMultithreadingEnabled?: true | false;
      sriovEnabled?: true | false;
      virtualizationEnabled?: true | false;
    };
    hardwareProfile?: string;
    image?: {
      checksum?: string;
      checksumType?: "md5" | "sha256" | "sha512" | "auto";
      format?: "raw" | "qcow2" | "vdi" | "vmdk" | "live-iso";
      ociAuthSecretName?: string;
      url: string;
    };
    inspectionMode?: "disabled" | "agent";
    metaData?: {
      name?: string;
      namespace?: string;
    };
    networkData?: {
      name?: string;
      namespace?: string;
    };
    online: boolean;
    preprovisioningNetworkDataName?: string;
    raid?: {
      hardwareRAIDVolumes?: {
        controller?: string;
        level: "0" | "1" | "2" | "5" | "6" | "1+0" | "5+0" | "6+0";
        name?: string;
        numberOfPhysicalDisks?: number;
        physicalDisks?: string[];
        rotational?: boolean;
        sizeGibibytes?: number;
      }[];
      softwareRAIDVolumes?: {
        level: "0" | "1" | "1+0";
        physicalDisks?: {
          deviceName?: string;
          hctl?: string;
          minSizeGigabytes?: number;
          model?: string;
          rotational?: boolean;
          serialNumber?: string;
          vendor?: string;
          wwn?: string;
          wwnVendorExtension?: string;
          wwnWithExtension?: string;
        }[];
        sizeGibibytes?: number;
      }[];
    };
    rootDeviceHints?: {
      deviceName?: string;
      hctl?: string;
      minSizeGigabytes?: number;
      model?: string;
      rotational?: boolean;
      serialNumber?: string;
      vendor?: string;
      wwn?: string;
      wwnVendorExtension?: string;
      wwnWithExtension?: string;
    };
    taints?: {
      effect: string;
      key: string;
      timeAdded?: string;
      value?: string;
    }[];
    userData?: {
      name?: string;
      namespace?: string;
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
    errorCount?: number;
    errorMessage: string;
    errorType?:
      | "provisioned registration error"
      | "registration error"
      | "inspection error"
      | "preparation error"
      | "provisioning error"
      | "power management error"
      | "servicing error";
    goodCredentials?: {
      credentials?: {
        name?: string;
        namespace?: string;
      };
      credentialsVersion?: string;
    };
    hardware?: {
      cpu?: {
        arch?: string;
        clockMegahertz?: number;
        count?: number;
        flags?: string[];
        model?: string;
      };
      firmware?: {
        bios?: {
          date?: string;
          vendor?: string;
          version?: string;
        };
      };
      hostname?: string;
      nics?: {
        ip?: string;
        lldp?: {
          portID?: string;
          switchID?: string;
          switchSystemName?: string;
        };
        mac?: string;
        model?: string;
        name?: string;
        pciAddress?: string;
        pxe?: boolean;
        speedGbps?: number;
        vlanId?: number;
        vlans?: {
          id?: number;
          name?: string;
        }[];
      }[];
      ramMebibytes?: number;
      storage?: {
        alternateNames?: string[];
        hctl?: string;
        model?: string;
        name?: string;
        rotational?: boolean;
        serialNumber?: string;
        sizeBytes?: number;
        type?: "HDD" | "SSD" | "NVME";
        vendor?: string;
        wwn?: string;
        wwnVendorExtension?: string;
        wwnWithExtension?: string;
      }[];
      systemVendor?: {
        manufacturer?: string;
        productName?: string;
        serialNumber?: string;
      };
    };
    hardwareProfile?: string;
    lastUpdated?: string;
    operationHistory?: {
      deprovision?: {
        end?: string;
        start?: string;
      };
      inspect?: {
        end?: string;
        start?: string;
      };
      provision?: {
        end?: string;
        start?: string;
      };
      register?: {
        end?: string;
        start?: string;
      };
    };
    operationalStatus: "" | "OK" | "discovered" | "error" | "delayed" | "detached" | "servicing";
    poweredOn: boolean;
    provisioning: {
      ID: string;
      bootMode?: "UEFI" | "UEFISecureBoot" | "legacy";
      customDeploy?: {
        method: string;
      };
      firmware?: {
        simultaneousMultithreadingEnabled?: true | false;
        sriovEnabled?: true | false;
        virtualizationEnabled?: true | false;
      };
      image?: {
        checksum?: string;
        checksumType?: "md5" | "sha256" | "sha512" | "auto";
        format?: "raw" | "qcow2" | "vdi" | "vmdk" | "live-iso";
        ociAuthSecretName?: string;
        url: string;
      };
      raid?: {
        hardwareRAIDVolumes?: {
          controller?: string;
          level: "0" | "1" | "2" | "5" | "6" | "1+0" | "5+0" | "6+0";
          name?: string;
          numberOfPhysicalDisks?: number;
          physicalDisks?: string[];
          rotational?: boolean;
          sizeGibibytes?: number;
        }[];
        softwareRAIDVolumes?: {
          level: "0" | "1" | "1+0";
          physicalDisks?: {
            deviceName?: string;
            hctl?: string;
            minSizeGigabytes?: number;
            model?: string;
            rotational?: boolean;
            serialNumber?: string;
            vendor?: string;
            wwn?: string;
            wwnVendorExtension?: string;
            wwnWithExtension?: string;
          }[];
          sizeGibibytes?: number;
        }[];
      };
      rootDeviceHints?: {
        deviceName?: string;
        hctl?: string;
        minSizeGigabytes?: number;
        model?: string;
        rotational?: boolean;
        serialNumber?: string;
        vendor?: string;
        wwn?: string;
        wwnVendorExtension?: string;
        wwnWithExtension?: string;
      };
      state: string;
    };
    triedCredentials?: {
      credentials?: {
        name?: string;
        namespace?: string;
      };
      credentialsVersion?: string;
    };
  };
}

export interface IPPool {
  apiVersion: "ipam.metal3.io/v1alpha1";
  spec?: {
    clusterName?: string;
    dnsServers?: string[];
    gateway?: string;
    namePrefix: string;
    pools?: {
      dnsServers?: string[];
      end?: string;
      gateway?: string;
      prefix?: number;
      start?: string;
      subnet?: string;
    }[];
    preAllocations?: {
      [k: string]: string;
    };
    prefix?: number;
  };
  status?: {
    indexes?: {
      [k: string]: string;
    };
    lastUpdated?: string;
  };
}

export interface Ironic {
  apiVersion: "ironic.metal3.io/v1alpha1";
  spec?: {
    apiCredentialsName?: string;
    database?: {
      credentialsName: string;
      host: string;
      name: string;
      tlsCertificateName?: string;
    };
    deployRamdisk?: {
      disableDownloader?: boolean;
      extraKernelParams?: string;
      sshKey?: string;
    };
    extraConfig?: {
      group?: string;
      name?: string;
      value?: string;
    }[];
    highAvailability?: boolean;
    images?: {
      deployRamdiskBranch?: string;
      deployRamdiskDownloader?: string;
      ironic?: string;
      keepalived?: string;
    };
    inspection?: {
      collectors?: string[];
      vlanInterfaces?: string[];
    };
    networking?: {
      apiPort?: number;
      bindInterface?: boolean;
      dhcp?: {
        dnsAddress?: string;
        gatewayAddress?: string;
        hosts?: string[];
        ignore?: string[];
        networkCIDR?: string;
        rangeBegin?: string;
        rangeEnd?: string;
        serveDNS?: boolean;
      };
      externalIP?: string;
      imageServerPort?: number;
      imageServerTLSPort?: number;
      interface?: string;
      ipAddress?: string;
      ipAddressManager?: "" | "keepalived";
      macAddresses?: string[];
      prometheusExporterPort?: number;
      rpcPort?: number;
    };
    nodeSelector?: {
      [k: string]: string;
    };
    overrides?: {
      agentImages?: {
        architecture?: "" | "x86_64" | "aarch64";
        initramfs: string;
        kernel: string;
      }[];
      annotations?: {
        [k: string]: string;
      };
      containers?: {
        args?: string[];
        command?: string[];
        env?: {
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
        envFrom?: {
          configMapRef?: {
            name?: string;
            optional?: boolean;
          };
          prefix?: string;
          secretRef?: {
            name?: string;
            optional?: boolean;
          };
        }[];
        image?: string;
        imagePullPolicy?: string;
        lifecycle?: {
          postStart?: {
            exec?: {
              command?: string[];
            };
            httpGet?: {
              host?: string;
              httpHeaders?: {
                name: string;
                value: string;
              }[];
              path?: string;
              port: number | string;
              scheme?: string;
            };
            sleep?: {
              seconds: number;
            };
            tcpSocket?: {
              host?: string;
              port: number | string;
            };
          };
          preStop?: {
            exec?: {
              command?: string[];
            };
            httpGet?: {
              host?: string;
              httpHeaders?: {
                name: string;
                value: string;
              }[];
              path?: string;
              port: number | string;
              scheme?: string;
            };
            sleep?: {
              seconds: number;
            };
            tcpSocket?: {
              host?: string;
              port: number | string;
            };
          };
          stopSignal?: string;
        };
        livenessProbe?: {
          exec?: {
            command?: string[];
          };
          failureThreshold?: number;
          grpc?: {
            port: number;
            service?: string;
          };
          httpGet?: {
            host?: string;
            httpHeaders?: {
              name: string;
              value: string;
            }[];
            path?: string;
            port: number | string;
            scheme?: string;
          };
          initialDelaySeconds?: number;
          periodSeconds?: number;
          successThreshold?: number;
          tcpSocket?: {
            host?: string;
            port: number | string;
          };
          terminationGracePeriodSeconds?: number;
          timeoutSeconds?: number;
        };
        name: string;
        ports?: {
          containerPort: number;
          hostIP?: string;
          hostPort?: number;
          name?: string;
          protocol?: string;
        }[];
        readinessProbe?: {
          exec?: {
            command?: string[];
          };
          failureThreshold?: number;
          grpc?: {
            port: number;
            service?: string;
          };
          httpGet?: {
            host?: string;
            httpHeaders?: {
              name: string;
              value: string;
            }[];
            path?: string;
            port: number | string;
            scheme?: string;
          };
          initialDelaySeconds?: number;
          periodSeconds?: number;
          successThreshold?: number;
          tcpSocket?: {
            host?: string;
            port: number | string;
          };
          terminationGracePeriodSeconds?: number;
          timeoutSeconds?: number;
        };
        resizePolicy?: {
          resourceName: string;
          restartPolicy: string;
        }[];
        resources?: {
          claims?: {
            name: string;
            request?: string;
          }[];
          limits?: {
            [k: string]: number | string;
          };
          requests?: {
            [k: string]: number | string;
          };
        };
        restartPolicy?: string;
        restartPolicyRules?: {
          action: string;
          exitCodes?: {
            operator: string;
            values?: number[];
          };
        }[];
        securityContext?: {
          allowPrivilegeEscalation?: boolean;
          appArmorProfile?: {
            localhostProfile?: string;
            type: string;
          };
          capabilities?: {
            add?: string[];
            drop?: string[];
          };
          privileged?: boolean;
          procMount?: string;
          readOnlyRootFilesystem?: boolean;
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
          windowsOptions?: {
            gmsaCredentialSpec?: string;
            gmsaCredentialSpecName?: string;
            hostProcess?: boolean;
            runAsUserName?: string;
          };
        };
        startupProbe?: {
          exec?: {
            command?: string[];
          };
          failureThreshold?: number;
          grpc?: {
            port: number;
            service?: string;
          };
          httpGet?: {
            host?: string;
            httpHeaders?: {
              name: string;
              value: string;
            }[];
            path?: string;
            port: number | string;
            scheme?: string;
          };
          initialDelaySeconds?: number;
          periodSeconds?: number;
          successThreshold?: number;
          tcpSocket?: {
            host?: string;
            port: number | string;
          };
          terminationGracePeriodSeconds?: number;
          timeoutSeconds?: number;
        };
        stdin?: boolean;
        stdinOnce?: boolean;
        terminationMessagePath?: string;
        terminationMessagePolicy?: string;
        tty?: boolean;
        volumeDevices?: {
          devicePath: string;
          name: string;
        }[];
        volumeMounts?: {
          mountPath: string;
          mountPropagation?: string;
          name: string;
          readOnly?: boolean;
          recursiveReadOnly?: string;
          subPath?: string;
          subPathExpr?: string;
        }[];
        workingDir?: string;
      }[];
      httpdLivenessProbe?: {
        exec?: {
          command?: string[];
        };
        failureThreshold?: number;
        grpc?: {
          port: number;
          service?: string;
        };
        httpGet?: {
          host?: string;
          httpHeaders?: {
            name: string;
            value: string;
          }[];
          path?: string;
          port: number | string;
          scheme?: string;
        };
        initialDelaySeconds?: number;
        periodSeconds?: number;
        successThreshold?: number;
        tcpSocket?: {
          host?: string;
          port: number | string;
        };
        terminationGracePeriodSeconds?: number;
        timeoutSeconds?: number;
      };
      httpdReadinessProbe?: {
        exec?: {
          command?: string[];
        };
        failureThreshold?: number;
        grpc?: {
          port: number;
          service?: string;
        };
        httpGet?: {
          host?: string;
          httpHeaders?: {
            name: string;
            value: string;
          }[];
          path?: string;
          port: number | string;
          scheme?: string;
        };
        initialDelaySeconds?: number;
        periodSeconds?: number;
        successThreshold?: number;
        tcpSocket?: {
          host?: string;
          port: number | string;
        };
        terminationGracePeriodSeconds?: number;
        timeoutSeconds?: number;
      };
      initContainers?: {
        args?: string[];
        command?: string[];
        env?: {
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
        envFrom?: {
          configMapRef?: {
            name?: string;
            optional?: boolean;
          };
          prefix?: string;
          secretRef?: {
            name?: string;
            optional?: boolean;
          };
        }[];
        image?: string;
        imagePullPolicy?: string;
        lifecycle?: {
          postStart?: {
            exec?: {
              command?: string[];
            };
            httpGet?: {
              host?: string;
              httpHeaders?: {
                name: string;
                value: string;
              }[];
              path?: string;
              port: number | string;
              scheme?: string;
            };
            sleep?: {
              seconds: number;
            };
            tcpSocket?: {
              host?: string;
              port: number | string;
            };
          };
          preStop?: {
            exec?: {
              command?: string[];
            };
            httpGet?: {
              host?: string;
              httpHeaders?: {
                name: string;
                value: string;
              }[];
              path?: string;
              port: number | string;
              scheme?: string;
            };
            sleep?: {
              seconds: number;
            };
            tcpSocket?: {
              host?: string;
              port: number | string;
            };
          };
          stopSignal?: string;
        };
        livenessProbe?: {
          exec?: {
            command?: string[];
          };
          failureThreshold?: number;
          grpc?: {
            port: number;
            service?: string;
          };
          httpGet?: {
            host?: string;
            httpHeaders?: {
              name: string;
              value: string;
            }[];
            path?: string;
            port: number | string;
            scheme?: string;
          };
          initialDelaySeconds?: number;
          periodSeconds?: number;
          successThreshold?: number;
          tcpSocket?: {
            host?: string;
            port: number | string;
          };
          terminationGracePeriodSeconds?: number;
          timeoutSeconds?: number;
        };
        name: string;
        ports?: {
          containerPort: number;
          hostIP?: string;
          hostPort?: number;
          name?: string;
          protocol?: string;
        }[];
        readinessProbe?: {
          exec?: {
            command?: string[];
          };
          failureThreshold?: number;
          grpc?: {
            port: number;
            service?: string;
          };
          httpGet?: {
            host?: string;
            httpHeaders?: {
              name: string;
              value: string;
            }[];
            path?: string;
            port: number | string;
            scheme?: string;
          };
          initialDelaySeconds?: number;
          periodSeconds?: number;
          successThreshold?: number;
          tcpSocket?: {
            host?: string;
            port: number | string;
          };
          terminationGracePeriodSeconds?: number;
          timeoutSeconds?: number;
        };
        resizePolicy?: {
          resourceName: string;
          restartPolicy: string;
        }[];
        resources?: {
          claims?: {
            name: string;
            request?: string;
          }[];
          limits?: {
            [k: string]: number | string;
          };
          requests?: {
            [k: string]: number | string;
          };
        };
        restartPolicy?: string;
        restartPolicyRules?: {
          action: string;
          exitCodes?: {
            operator: string;
            values?: number[];
          };
        }[];
        securityContext?: {
          allowPrivilegeEscalation?: boolean;
          appArmorProfile?: {
            localhostProfile?: string;
            type: string;
          };
          capabilities?: {
            add?: string[];
            drop?: string[];
          };
          privileged?: boolean;
          procMount?: string;
          readOnlyRootFilesystem?: boolean;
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
          windowsOptions?: {
            gmsaCredentialSpec?: string;
            gmsaCredentialSpecName?: string;
            hostProcess?: boolean;
            runAsUserName?: string;
          };
        };
        startupProbe?: {
          exec?: {
            command?: string[];
          };
          failureThreshold?: number;
          grpc?: {
            port: number;
            service?: string;
          };
          httpGet?: {
            host?: string;
            httpHeaders?: {
              name: string;
              value: string;
            }[];
            path?: string;
            port: number | string;
            scheme?: string;
          };
          initialDelaySeconds?: number;
          periodSeconds?: number;
          successThreshold?: number;
          tcpSocket?: {
            host?: string;
            port: number | string;
          };
          terminationGracePeriodSeconds?: number;
          timeoutSeconds?: number;
        };
        stdin?: boolean;
        stdinOnce?: boolean;
        terminationMessagePath?: string;
        terminationMessagePolicy?: string;
        tty?: boolean;
        volumeDevices?: {
          devicePath: string;
          name: string;
        }[];
        volumeMounts?: {
          mountPath: string;
          mountPropagation?: string;
          name: string;
          readOnly?: boolean;
          recursiveReadOnly?: string;
          subPath?: string;
          subPathExpr?: string;
        }[];
        workingDir?: string;
      }[];
      labels?: {
        [k: string]: string;
      };
    };
    prometheusExporter?: {
      bindAddress?: string;
      disableServiceMonitor?: boolean;
      enabled: boolean;
      sensorCollectionInterval?: number;
    };
    tls?: {
      bmcCA?: {
        kind: "ConfigMap" | "Secret";
        name: string;
      };
      bmcCAName?: string;
      certificateName?: string;
      disableVirtualMediaTLS?: boolean;
      insecureRPC?: boolean;
      trustedCA?: {
        key?: string;
        kind: "ConfigMap" | "Secret";
        name: string;
      };
      trustedCAName?: string;
    };
    version?: string;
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
    installedVersion?: string;
    requestedVersion?: string;
  };
}
