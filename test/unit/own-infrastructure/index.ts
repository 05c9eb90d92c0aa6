import { z } from "zod";
import { INFRASTRUCTURE_GROUP } from "../../../components/model/infrastructure";
import { object } from "../../../lib/objects";
import { released } from "../../../lib/releases";
import { problemIf } from "../../../lib/schema";

const API = `${INFRASTRUCTURE_GROUP}/v1beta2`;
const machineSettings = z.strictObject({ size: z.string().optional() });

/** All that a fourth infrastructure needs. */
export const toy = {
  releases: {
    "infrastructure-toy": {
      ...released("example/toy", "v1.0.0", "components.yaml", ["toy", "InfrastructureProvider"]),
      namespace: "toy-system",
    },
  },
  clusterKind: "ToyCluster",
  settings: machineSettings.extend({ region: z.string().optional() }),
  machineSettings,
  defaults: { disposable: true, maxSurge: 1, nodeStartupSeconds: 600, unhealthySeconds: 300 },
  runsCloudInit: true,
  nodeIdentity: {},
  lifecycle: {},
  causes: [[/instanceType$/, "toy.size"]],
  subnets: () => [],
  check: ({ own }) => problemIf(!own.region, "toy.region", "is required"),
  identity: (cluster) => ({ "toy.region": cluster?.spec?.region }),
  cluster: ({ name, own }) => ({
    object: object(API, "ToyCluster", { name, namespace: name }, { spec: { region: own.region } }),
  }),
  machineTemplate: ({ name }, { objectName, machine }) => ({
    template: object(
      API,
      "ToyMachineTemplate",
      { name: objectName, namespace: name },
      { spec: { template: { spec: { instanceType: machine.size } } } },
    ),
  }),
  downloads: () => ({}),
};
