// Written by `npm run types` from the pinned CRDs of the kinds in crds.json. Do not edit.
import type {} from "../../lib/kinds";

declare module "../../lib/kinds" {
  interface Kinds {
    MutatingPolicy: MutatingPolicy;
  }
}

export interface MutatingPolicy {
  apiVersion: "policies.kyverno.io/v1";
  spec: {
    auditAnnotations?: {
      key: string;
      valueExpression: string;
    }[];
    autogen?: {
      mutatingAdmissionPolicy?: {
        enabled?: boolean;
      };
      podControllers?: {
        controllers?: string[];
      };
    };
    evaluation?: {
      admission?: {
        enabled?: boolean;
      };
      background?: {
        enabled?: boolean;
      };
      mode?: string;
      mutateExisting?: {
        enabled?: boolean;
      };
      skipBackgroundRequests?: boolean;
      useServerSideApply?: boolean;
    };
    failurePolicy?: "Ignore" | "Fail";
    matchConditions?: {
      expression: string;
      name: string;
    }[];
    matchConstraints?: {
      excludeResourceRules?: {
        apiGroups?: string[];
        apiVersions?: string[];
        operations?: string[];
        resourceNames?: string[];
        resources?: string[];
        scope?: string;
      }[];
      matchPolicy?: string;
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
      objectSelector?: {
        matchExpressions?: {
          key: string;
          operator: string;
          values?: string[];
        }[];
        matchLabels?: {
          [k: string]: string;
        };
      };
      resourceRules?: {
        apiGroups?: string[];
        apiVersions?: string[];
        operations?: string[];
        resourceNames?: string[];
        resources?: string[];
        scope?: string;
      }[];
    };
    mutations?: {
      applyConfiguration?: {
        expression?: string;
      };
      jsonPatch?: {
        expression?: string;
      };
      patchType: string;
    }[];
    reinvocationPolicy?: string;
    targetMatchConditions?: {
      expression: string;
      name: string;
    }[];
    targetMatchConstraints?: {
      excludeResourceRules?: {
        apiGroups?: string[];
        apiVersions?: string[];
        operations?: string[];
        resourceNames?: string[];
        resources?: string[];
        scope?: string;
      }[];
      expression?: string;
      matchPolicy?: string;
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
      objectSelector?: {
        matchExpressions?: {
          key: string;
          operator: string;
          values?: string[];
        }[];
        matchLabels?: {
          [k: string]: string;
        };
      };
      resourceRules?: {
        apiGroups?: string[];
        apiVersions?: string[];
        operations?: string[];
        resourceNames?: string[];
        resources?: string[];
        scope?: string;
      }[];
    };
    variables?: {
      expression: string;
      name: string;
    }[];
    webhookConfiguration?: {
      timeoutSeconds?: number;
    };
  };
  status?: {
    autogen?: {
      configs?: {
        [k: string]: {
          spec: {
            auditAnnotations?: {
              key: string;
              valueExpression: string;
            }[];
            autogen?: {
              mutatingAdmissionPolicy?: {
                enabled?: boolean;
              };
              podControllers?: {
                controllers?: string[];
              };
            };
            evaluation?: {
              admission?: {
                enabled?: boolean;
              };
              background?: {
                enabled?: boolean;
              };
              mode?: string;
              mutateExisting?: {
                enabled?: boolean;
              };
              skipBackgroundRequests?: boolean;
              useServerSideApply?: boolean;
            };
            failurePolicy?: "Ignore" | "Fail";
            matchConditions?: {
              expression: string;
              name: string;
            }[];
            matchConstraints?: {
              excludeResourceRules?: {
                apiGroups?: string[];
                apiVersions?: string[];
                operations?: string[];
                resourceNames?: string[];
                resources?: string[];
                scope?: string;
              }[];
              matchPolicy?: string;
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
              objectSelector?: {
                matchExpressions?: {
                  key: string;
                  operator: string;
                  values?: string[];
                }[];
                matchLabels?: {
                  [k: string]: string;
                };
              };
              resourceRules?: {
                apiGroups?: string[];
                apiVersions?: string[];
                operations?: string[];
                resourceNames?: string[];
                resources?: string[];
                scope?: string;
              }[];
            };
            mutations?: {
              applyConfiguration?: {
                expression?: string;
              };
              jsonPatch?: {
                expression?: string;
              };
              patchType: string;
            }[];
            reinvocationPolicy?: string;
            targetMatchConditions?: {
              expression: string;
              name: string;
            }[];
            targetMatchConstraints?: {
              excludeResourceRules?: {
                apiGroups?: string[];
                apiVersions?: string[];
                operations?: string[];
                resourceNames?: string[];
                resources?: string[];
                scope?: string;
              }[];
              expression?: string;
              matchPolicy?: string;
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
              objectSelector?: {
                matchExpressions?: {
                  key: string;
                  operator: string;
                  values?: string[];
                }[];
                matchLabels?: {
                  [k: string]: string;
                };
              };
              resourceRules?: {
                apiGroups?: string[];
                apiVersions?: string[];
                operations?: string[];
                resourceNames?: string[];
                resources?: string[];
                scope?: string;
              }[];
            };
            variables?: {
              expression: string;
              name: string;
            }[];
            webhookConfiguration?: {
              timeoutSeconds?: number;
            };
          };
          targets: {
            group?: string;
            kind: string;
            resource: string;
            version: string;
          }[];
        };
      };
    };
    conditionStatus?: {
      conditions?: {
        lastTransitionTime: string;
        message: string;
        observedGeneration?: number;
        reason: string;
        status: "True" | "False" | "Unknown";
        type: string;
      }[];
      message?: string;
      ready?: boolean;
    };
    generated?: boolean;
  };
}
