// Written by `npm run types` from the pinned CRDs of the kinds in crds.json. Do not edit.
import type {} from "../../../../lib/kinds";

declare module "../../../../lib/kinds" {
  interface Kinds {
    OpenStackCluster: OpenStackCluster;
    OpenStackMachineTemplate: OpenStackMachineTemplate;
    OpenStackServer: OpenStackServer;
    FloatingIP: FloatingIP;
    Network: Network;
    Port: Port;
    ServerGroup: ServerGroup;
    Subnet: Subnet;
  }
}

export interface OpenStackCluster {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta1";
  spec?: {
    apiServerFixedIP?: string;
    apiServerFloatingIP?: string;
    apiServerLoadBalancer?: {
      additionalPorts?: number[];
      allowedCIDRs?: string[];
      availabilityZone?: string;
      enabled?: boolean;
      flavor?: string;
      monitor?: {
        delay?: number;
        maxRetries?: number;
        maxRetriesDown?: number;
        timeout?: number;
      };
      network?: {
        filter?: {
          description?: string;
          name?: string;
          notTags?: string[];
          notTagsAny?: string[];
          projectID?: string;
          tags?: string[];
          tagsAny?: string[];
        };
        id?: string;
      };
      provider?: string;
      subnets?: {
        filter?: {
          cidr?: string;
          description?: string;
          gatewayIP?: string;
          ipVersion?: number;
          ipv6AddressMode?: string;
          ipv6RAMode?: string;
          name?: string;
          notTags?: string[];
          notTagsAny?: string[];
          projectID?: string;
          tags?: string[];
          tagsAny?: string[];
        };
        id?: string;
      }[];
    };
    apiServerPort?: number;
    bastion?: {
      availabilityZone?: string;
      enabled?: boolean;
      floatingIP?: string;
      spec?: {
        additionalBlockDevices?: {
          name: string;
          sizeGiB: number;
          storage: {
            type: string;
            volume?: {
              availabilityZone?: {
                from?: "Name" | "Machine";
                name?: string;
              };
              type?: string;
            };
          };
        }[];
        configDrive?: boolean;
        flavor?: string;
        flavorID?: string;
        floatingIPPoolRef?: {
          apiGroup?: string;
          kind: string;
          name: string;
        };
        identityRef?: {
          cloudName: string;
          name: string;
          region?: string;
          type?: "Secret" | "ClusterIdentity";
        };
        image: {
          filter?: {
            name?: string;
            tags?: string[];
          };
          id?: string;
          imageRef?: {
            name: string;
          };
        };
        ports?: {
          adminStateUp?: boolean;
          allowedAddressPairs?: {
            ipAddress: string;
            macAddress?: string;
          }[];
          description?: string;
          disablePortSecurity?: boolean;
          fixedIPs?: {
            ipAddress?: string;
            subnet?: {
              filter?: {
                cidr?: string;
                description?: string;
                gatewayIP?: string;
                ipVersion?: number;
                ipv6AddressMode?: string;
                ipv6RAMode?: string;
                name?: string;
                notTags?: string[];
                notTagsAny?: string[];
                projectID?: string;
                tags?: string[];
                tagsAny?: string[];
              };
              id?: string;
            };
          }[];
          hostID?: string;
          macAddress?: string;
          nameSuffix?: string;
          network?: {
            filter?: {
              description?: string;
              name?: string;
              notTags?: string[];
              notTagsAny?: string[];
              projectID?: string;
              tags?: string[];
              tagsAny?: string[];
            };
            id?: string;
          };
          profile?: {
            ovsHWOffload?: boolean;
            trustedVF?: boolean;
          };
          propagateUplinkStatus?: boolean;
          securityGroups?: {
            filter?: {
              description?: string;
              name?: string;
              notTags?: string[];
              notTagsAny?: string[];
              projectID?: string;
              tags?: string[];
              tagsAny?: string[];
            };
            id?: string;
          }[];
          tags?: string[];
          trunk?: boolean;
          valueSpecs?: {
            key: string;
            name: string;
            value: string;
          }[];
          vnicType?: string;
        }[];
        providerID?: string;
        rootVolume?: {
          availabilityZone?: {
            from?: "Name" | "Machine";
            name?: string;
          };
          sizeGiB: number;
          type?: string;
        };
        schedulerHintAdditionalProperties?: {
          name: string;
          value: {
            bool?: boolean;
            number?: number;
            string?: string;
            type: "Bool" | "String" | "Number";
          };
        }[];
        securityGroups?: {
          filter?: {
            description?: string;
            name?: string;
            notTags?: string[];
            notTagsAny?: string[];
            projectID?: string;
            tags?: string[];
            tagsAny?: string[];
          };
          id?: string;
        }[];
        serverGroup?: {
          filter?: {
            name?: string;
          };
          id?: string;
        };
        serverMetadata?: {
          key: string;
          value: string;
        }[];
        sshKeyName?: string;
        tags?: string[];
        trunk?: boolean;
      };
    };
    controlPlaneAvailabilityZones?: string[];
    controlPlaneEndpoint?: {
      host?: string;
      port?: number;
    };
    controlPlaneOmitAvailabilityZone?: boolean;
    disableAPIServerFloatingIP?: boolean;
    disableExternalNetwork?: boolean;
    disablePortSecurity?: boolean;
    externalNetwork?: {
      filter?: {
        description?: string;
        name?: string;
        notTags?: string[];
        notTagsAny?: string[];
        projectID?: string;
        tags?: string[];
        tagsAny?: string[];
      };
      id?: string;
    };
    externalRouterIPs?: {
      fixedIP?: string;
      subnet: {
        filter?: {
          cidr?: string;
          description?: string;
          gatewayIP?: string;
          ipVersion?: number;
          ipv6AddressMode?: string;
          ipv6RAMode?: string;
          name?: string;
          notTags?: string[];
          notTagsAny?: string[];
          projectID?: string;
          tags?: string[];
          tagsAny?: string[];
        };
        id?: string;
      };
    }[];
    identityRef: {
      cloudName: string;
      name: string;
      region?: string;
      type?: "Secret" | "ClusterIdentity";
    };
    managedSecurityGroups?: {
      allNodesSecurityGroupRules?: {
        description?: string;
        direction: "ingress" | "egress";
        etherType?: "IPv4" | "IPv6";
        name: string;
        portRangeMax?: number;
        portRangeMin?: number;
        protocol?: string;
        remoteGroupID?: string;
        remoteIPPrefix?: string;
        remoteManagedGroups?: ("bastion" | "controlplane" | "worker")[];
      }[];
      allowAllInClusterTraffic?: boolean;
      controlPlaneNodesSecurityGroupRules?: {
        description?: string;
        direction: "ingress" | "egress";
        etherType?: "IPv4" | "IPv6";
        name: string;
        portRangeMax?: number;
        portRangeMin?: number;
        protocol?: string;
        remoteGroupID?: string;
        remoteIPPrefix?: string;
        remoteManagedGroups?: ("bastion" | "controlplane" | "worker")[];
      }[];
      workerNodesSecurityGroupRules?: {
        description?: string;
        direction: "ingress" | "egress";
        etherType?: "IPv4" | "IPv6";
        name: string;
        portRangeMax?: number;
        portRangeMin?: number;
        protocol?: string;
        remoteGroupID?: string;
        remoteIPPrefix?: string;
        remoteManagedGroups?: ("bastion" | "controlplane" | "worker")[];
      }[];
    };
    managedSubnets?: {
      allocationPools?: {
        end: string;
        start: string;
      }[];
      cidr: string;
      dnsNameservers?: string[];
    }[];
    network?: {
      filter?: {
        description?: string;
        name?: string;
        notTags?: string[];
        notTagsAny?: string[];
        projectID?: string;
        tags?: string[];
        tagsAny?: string[];
      };
      id?: string;
    };
    networkMTU?: number;
    router?: {
      filter?: {
        description?: string;
        name?: string;
        notTags?: string[];
        notTagsAny?: string[];
        projectID?: string;
        tags?: string[];
        tagsAny?: string[];
      };
      id?: string;
    };
    subnets?: {
      filter?: {
        cidr?: string;
        description?: string;
        gatewayIP?: string;
        ipVersion?: number;
        ipv6AddressMode?: string;
        ipv6RAMode?: string;
        name?: string;
        notTags?: string[];
        notTagsAny?: string[];
        projectID?: string;
        tags?: string[];
        tagsAny?: string[];
      };
      id?: string;
    }[];
    tags?: string[];
  };
  status?: {
    apiServerLoadBalancer?: {
      allowedCIDRs?: string[];
      id: string;
      internalIP: string;
      ip: string;
      loadBalancerNetwork?: {
        id: string;
        name: string;
        subnets?: {
          cidr: string;
          id: string;
          name: string;
          tags?: string[];
        }[];
        tags?: string[];
      };
      name: string;
      tags?: string[];
    };
    bastion?: {
      floatingIP?: string;
      id?: string;
      ip?: string;
      name?: string;
      resolved?: {
        flavorID?: string;
        imageID?: string;
        ports?: {
          adminStateUp?: boolean;
          allowedAddressPairs?: {
            ipAddress: string;
            macAddress?: string;
          }[];
          description: string;
          disablePortSecurity?: boolean;
          fixedIPs?: {
            ipAddress?: string;
            subnet?: string;
          }[];
          hostID?: string;
          macAddress?: string;
          name: string;
          networkID: string;
          profile?: {
            ovsHWOffload?: boolean;
            trustedVF?: boolean;
          };
          propagateUplinkStatus?: boolean;
          securityGroups?: string[];
          tags?: string[];
          trunk?: boolean;
          valueSpecs?: {
            key: string;
            name: string;
            value: string;
          }[];
          vnicType?: string;
        }[];
        serverGroupID?: string;
      };
      resources?: {
        ports?: {
          id: string;
        }[];
      };
      sshKeyName?: string;
      state?: string;
    };
    bastionSecurityGroup?: {
      id: string;
      name: string;
    };
    conditions?: {
      lastTransitionTime: string;
      message?: string;
      reason?: string;
      severity?: string;
      status: string;
      type: string;
    }[];
    controlPlaneSecurityGroup?: {
      id: string;
      name: string;
    };
    externalNetwork?: {
      id: string;
      name: string;
      tags?: string[];
    };
    failureDomains?: {
      [k: string]: {
        attributes?: {
          [k: string]: string;
        };
        controlPlane?: boolean;
      };
    };
    failureMessage?: string;
    failureReason?: string;
    initialization?: {
      provisioned?: boolean;
    };
    network?: {
      id: string;
      name: string;
      subnets?: {
        cidr: string;
        id: string;
        name: string;
        tags?: string[];
      }[];
      tags?: string[];
    };
    ready?: boolean;
    router?: {
      id: string;
      ips?: string[];
      name: string;
      tags?: string[];
    };
    workerSecurityGroup?: {
      id: string;
      name: string;
    };
  };
}

export interface OpenStackMachineTemplate {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1beta1";
  spec?: {
    template: {
      spec: {
        additionalBlockDevices?: {
          name: string;
          sizeGiB: number;
          storage: {
            type: string;
            volume?: {
              availabilityZone?: {
                from?: "Name" | "Machine";
                name?: string;
              };
              type?: string;
            };
          };
        }[];
        configDrive?: boolean;
        flavor?: string;
        flavorID?: string;
        floatingIPPoolRef?: {
          apiGroup?: string;
          kind: string;
          name: string;
        };
        identityRef?: {
          cloudName: string;
          name: string;
          region?: string;
          type?: "Secret" | "ClusterIdentity";
        };
        image: {
          filter?: {
            name?: string;
            tags?: string[];
          };
          id?: string;
          imageRef?: {
            name: string;
          };
        };
        ports?: {
          adminStateUp?: boolean;
          allowedAddressPairs?: {
            ipAddress: string;
            macAddress?: string;
          }[];
          description?: string;
          disablePortSecurity?: boolean;
          fixedIPs?: {
            ipAddress?: string;
            subnet?: {
              filter?: {
                cidr?: string;
                description?: string;
                gatewayIP?: string;
                ipVersion?: number;
                ipv6AddressMode?: string;
                ipv6RAMode?: string;
                name?: string;
                notTags?: string[];
                notTagsAny?: string[];
                projectID?: string;
                tags?: string[];
                tagsAny?: string[];
              };
              id?: string;
            };
          }[];
          hostID?: string;
          macAddress?: string;
          nameSuffix?: string;
          network?: {
            filter?: {
              description?: string;
              name?: string;
              notTags?: string[];
              notTagsAny?: string[];
              projectID?: string;
              tags?: string[];
              tagsAny?: string[];
            };
            id?: string;
          };
          profile?: {
            ovsHWOffload?: boolean;
            trustedVF?: boolean;
          };
          propagateUplinkStatus?: boolean;
          securityGroups?: {
            filter?: {
              description?: string;
              name?: string;
              notTags?: string[];
              notTagsAny?: string[];
              projectID?: string;
              tags?: string[];
              tagsAny?: string[];
            };
            id?: string;
          }[];
          tags?: string[];
          trunk?: boolean;
          valueSpecs?: {
            key: string;
            name: string;
            value: string;
          }[];
          vnicType?: string;
        }[];
        providerID?: string;
        rootVolume?: {
          availabilityZone?: {
            from?: "Name" | "Machine";
            name?: string;
          };
          sizeGiB: number;
          type?: string;
        };
        schedulerHintAdditionalProperties?: {
          name: string;
          value: {
            bool?: boolean;
            number?: number;
            string?: string;
            type: "Bool" | "String" | "Number";
          };
        }[];
        securityGroups?: {
          filter?: {
            description?: string;
            name?: string;
            notTags?: string[];
            notTagsAny?: string[];
            projectID?: string;
            tags?: string[];
            tagsAny?: string[];
          };
          id?: string;
        }[];
        serverGroup?: {
          filter?: {
            name?: string;
          };
          id?: string;
        };
        serverMetadata?: {
          key: string;
          value: string;
        }[];
        sshKeyName?: string;
        tags?: string[];
        trunk?: boolean;
      };
    };
  };
  status?: {
    capacity?: {
      [k: string]: number | string;
    };
    nodeInfo?: {
      operatingSystem?: string;
    };
  };
}

export interface OpenStackServer {
  apiVersion: "infrastructure.cluster.x-k8s.io/v1alpha1";
  spec?: {
    additionalBlockDevices?: {
      name: string;
      sizeGiB: number;
      storage: {
        type: string;
        volume?: {
          availabilityZone?: {
            from?: "Name" | "Machine";
            name?: string;
          };
          type?: string;
        };
      };
    }[];
    availabilityZone?: string;
    configDrive?: boolean;
    flavor?: string;
    flavorID?: string;
    floatingIPPoolRef?: {
      apiGroup?: string;
      kind: string;
      name: string;
    };
    identityRef: {
      cloudName: string;
      name: string;
      region?: string;
      type?: "Secret" | "ClusterIdentity";
    };
    image: {
      filter?: {
        name?: string;
        tags?: string[];
      };
      id?: string;
      imageRef?: {
        name: string;
      };
    };
    ports: {
      adminStateUp?: boolean;
      allowedAddressPairs?: {
        ipAddress: string;
        macAddress?: string;
      }[];
      description?: string;
      disablePortSecurity?: boolean;
      fixedIPs?: {
        ipAddress?: string;
        subnet?: {
          filter?: {
            cidr?: string;
            description?: string;
            gatewayIP?: string;
            ipVersion?: number;
            ipv6AddressMode?: string;
            ipv6RAMode?: string;
            name?: string;
            notTags?: string[];
            notTagsAny?: string[];
            projectID?: string;
            tags?: string[];
            tagsAny?: string[];
          };
          id?: string;
        };
      }[];
      hostID?: string;
      macAddress?: string;
      nameSuffix?: string;
      network?: {
        filter?: {
          description?: string;
          name?: string;
          notTags?: string[];
          notTagsAny?: string[];
          projectID?: string;
          tags?: string[];
          tagsAny?: string[];
        };
        id?: string;
      };
      profile?: {
        ovsHWOffload?: boolean;
        trustedVF?: boolean;
      };
      propagateUplinkStatus?: boolean;
      securityGroups?: {
        filter?: {
          description?: string;
          name?: string;
          notTags?: string[];
          notTagsAny?: string[];
          projectID?: string;
          tags?: string[];
          tagsAny?: string[];
        };
        id?: string;
      }[];
      tags?: string[];
      trunk?: boolean;
      valueSpecs?: {
        key: string;
        name: string;
        value: string;
      }[];
      vnicType?: string;
    }[];
    rootVolume?: {
      availabilityZone?: {
        from?: "Name" | "Machine";
        name?: string;
      };
      sizeGiB: number;
      type?: string;
    };
    schedulerHintAdditionalProperties?: {
      name: string;
      value: {
        bool?: boolean;
        number?: number;
        string?: string;
        type: "Bool" | "String" | "Number";
      };
    }[];
    securityGroups?: {
      filter?: {
        description?: string;
        name?: string;
        notTags?: string[];
        notTagsAny?: string[];
        projectID?: string;
        tags?: string[];
        tagsAny?: string[];
      };
      id?: string;
    }[];
    serverGroup?: {
      filter?: {
        name?: string;
      };
      id?: string;
    };
    serverMetadata?: {
      key: string;
      value: string;
    }[];
    sshKeyName: string;
    tags?: string[];
    trunk?: boolean;
    userDataRef?: {
      name?: string;
    };
  };
  status?: {
    addresses?: {
      address: string;
      type: string;
    }[];
    conditions?: {
      lastTransitionTime: string;
      message?: string;
      reason?: string;
      severity?: string;
      status: string;
      type: string;
    }[];
    instanceID?: string;
    instanceState?: string;
    ready?: boolean;
    resolved?: {
      flavorID?: string;
      imageID?: string;
      ports?: {
        adminStateUp?: boolean;
        allowedAddressPairs?: {
          ipAddress: string;
          macAddress?: string;
        }[];
        description: string;
        disablePortSecurity?: boolean;
        fixedIPs?: {
          ipAddress?: string;
          subnet?: string;
        }[];
        hostID?: string;
        macAddress?: string;
        name: string;
        networkID: string;
        profile?: {
          ovsHWOffload?: boolean;
          trustedVF?: boolean;
        };
        propagateUplinkStatus?: boolean;
        securityGroups?: string[];
        tags?: string[];
        trunk?: boolean;
        valueSpecs?: {
          key: string;
          name: string;
          value: string;
        }[];
        vnicType?: string;
      }[];
      serverGroupID?: string;
    };
    resources?: {
      ports?: {
        id: string;
      }[];
    };
  };
}

export interface FloatingIP {
  apiVersion: "openstack.k-orc.cloud/v1alpha1";
  spec: {
    cloudCredentialsRef: {
      cloudName: string;
      secretName: string;
    };
    import?: {
      filter?: {
        description?: string;
        floatingIP?: string;
        floatingNetworkRef?: string;
        notTags?: string[];
        notTagsAny?: string[];
        portRef?: string;
        projectRef?: string;
        status?: string;
        tags?: string[];
        tagsAny?: string[];
      };
      id?: string;
    };
    managedOptions?: {
      onDelete?: "delete" | "detach";
    };
    managementPolicy?: "managed" | "unmanaged";
    resource?: {
      description?: string;
      fixedIP?: string;
      floatingIP?: string;
      floatingNetworkRef?: string;
      floatingSubnetRef?: string;
      portRef?: string;
      projectRef?: string;
      tags?: string[];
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
    id?: string;
    resource?: {
      createdAt?: string;
      description?: string;
      fixedIP?: string;
      floatingIP?: string;
      floatingNetworkID?: string;
      portID?: string;
      projectID?: string;
      revisionNumber?: number;
      routerID?: string;
      status?: string;
      tags?: string[];
      tenantID?: string;
      updatedAt?: string;
    };
  };
}

export interface Network {
  apiVersion: "openstack.k-orc.cloud/v1alpha1";
  spec: {
    cloudCredentialsRef: {
      cloudName: string;
      secretName: string;
    };
    import?: {
      filter?: {
        description?: string;
        external?: boolean;
        name?: string;
        notTags?: string[];
        notTagsAny?: string[];
        projectRef?: string;
        tags?: string[];
        tagsAny?: string[];
      };
      id?: string;
    };
    managedOptions?: {
      onDelete?: "delete" | "detach";
    };
    managementPolicy?: "managed" | "unmanaged";
    resource?: {
      adminStateUp?: boolean;
      availabilityZoneHints?: string[];
      description?: string;
      dnsDomain?: string;
      external?: boolean;
      mtu?: number;
      name?: string;
      portSecurityEnabled?: boolean;
      projectRef?: string;
      shared?: boolean;
      tags?: string[];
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
    id?: string;
    resource?: {
      adminStateUp?: boolean;
      availabilityZoneHints?: string[];
      createdAt?: string;
      description?: string;
      dnsDomain?: string;
      external?: boolean;
      mtu?: number;
      name?: string;
      portSecurityEnabled?: boolean;
      projectID?: string;
      provider?: {
        networkType?: string;
        physicalNetwork?: string;
        segmentationID?: number;
      };
      revisionNumber?: number;
      shared?: boolean;
      status?: string;
      subnets?: string[];
      tags?: string[];
      updatedAt?: string;
    };
  };
}

export interface Port {
  apiVersion: "openstack.k-orc.cloud/v1alpha1";
  spec: {
    cloudCredentialsRef: {
      cloudName: string;
      secretName: string;
    };
    import?: {
      filter?: {
        adminStateUp?: boolean;
        description?: string;
        macAddress?: string;
        name?: string;
        networkRef?: string;
        notTags?: string[];
        notTagsAny?: string[];
        projectRef?: string;
        tags?: string[];
        tagsAny?: string[];
      };
      id?: string;
    };
    managedOptions?: {
      onDelete?: "delete" | "detach";
    };
    managementPolicy?: "managed" | "unmanaged";
    resource?: {
      addresses?: {
        ip?: string;
        subnetRef: string;
      }[];
      adminStateUp?: boolean;
      allowedAddressPairs?: {
        ip: string;
        mac?: string;
      }[];
      description?: string;
      hostID?: {
        id?: string;
        serverRef?: string;
      };
      macAddress?: string;
      name?: string;
      networkRef: string;
      portSecurity?: "Enabled" | "Disabled" | "Inherit";
      projectRef?: string;
      securityGroupRefs?: string[];
      tags?: string[];
      vnicType?: string;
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
    id?: string;
    resource?: {
      adminStateUp?: boolean;
      allowedAddressPairs?: {
        ip?: string;
        mac?: string;
      }[];
      createdAt?: string;
      description?: string;
      deviceID?: string;
      deviceOwner?: string;
      fixedIPs?: {
        ip?: string;
        subnetID?: string;
      }[];
      hostID?: string;
      macAddress?: string;
      name?: string;
      networkID?: string;
      portSecurityEnabled?: boolean;
      projectID?: string;
      propagateUplinkStatus?: boolean;
      revisionNumber?: number;
      securityGroups?: string[];
      status?: string;
      tags?: string[];
      updatedAt?: string;
      vnicType?: string;
    };
  };
}

export interface ServerGroup {
  apiVersion: "openstack.k-orc.cloud/v1alpha1";
  spec: {
    cloudCredentialsRef: {
      cloudName: string;
      secretName: string;
    };
    import?: {
      filter?: {
        name?: string;
      };
      id?: string;
    };
    managedOptions?: {
      onDelete?: "delete" | "detach";
    };
    managementPolicy?: "managed" | "unmanaged";
    resource?: {
      name?: string;
      policy: "affinity" | "anti-affinity" | "soft-affinity" | "soft-anti-affinity";
      rules?: {
        maxServerPerHost?: number;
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
    id?: string;
    resource?: {
      name?: string;
      policy?: string;
      projectID?: string;
      rules?: {
        maxServerPerHost?: number;
      };
      userID?: string;
    };
  };
}

export interface Subnet {
  apiVersion: "openstack.k-orc.cloud/v1alpha1";
  spec: {
    cloudCredentialsRef: {
      cloudName: string;
      secretName: string;
    };
    import?: {
      filter?: {
        cidr?: string;
        description?: string;
        gatewayIP?: string;
        ipVersion?: 4 | 6;
        ipv6?: {
          addressMode?: "slaac" | "dhcpv6-stateful" | "dhcpv6-stateless";
          raMode?: "slaac" | "dhcpv6-stateful" | "dhcpv6-stateless";
        };
        name?: string;
        networkRef?: string;
        notTags?: string[];
        notTagsAny?: string[];
        projectRef?: string;
        tags?: string[];
        tagsAny?: string[];
      };
      id?: string;
    };
    managedOptions?: {
      onDelete?: "delete" | "detach";
    };
    managementPolicy?: "managed" | "unmanaged";
    resource?: {
      allocationPools?: {
        end: string;
        start: string;
      }[];
      cidr: string;
      description?: string;
      dnsNameservers?: string[];
      dnsPublishFixedIP?: boolean;
      enableDHCP?: boolean;
      gateway?: {
        ip?: string;
        type: "None" | "Automatic" | "IP";
      };
      hostRoutes?: {
        destination: string;
        nextHop: string;
      }[];
      ipVersion: 4 | 6;
      ipv6?: {
        addressMode?: "slaac" | "dhcpv6-stateful" | "dhcpv6-stateless";
        raMode?: "slaac" | "dhcpv6-stateful" | "dhcpv6-stateless";
      };
      name?: string;
      networkRef: string;
      projectRef?: string;
      routerRef?: string;
      tags?: string[];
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
    id?: string;
    resource?: {
      allocationPools?: {
        end?: string;
        start?: string;
      }[];
      cidr?: string;
      createdAt?: string;
      description?: string;
      dnsNameservers?: string[];
      dnsPublishFixedIP?: boolean;
      enableDHCP?: boolean;
      gatewayIP?: string;
      hostRoutes?: {
        destination?: string;
        nextHop?: string;
      }[];
      ipVersion?: number;
      ipv6AddressMode?: string;
      ipv6RAMode?: string;
      name?: string;
      networkID?: string;
      projectID?: string;
      revisionNumber?: number;
      subnetPoolID?: string;
      tags?: string[];
      updatedAt?: string;
    };
  };
}
