import { overlap, prefixOf } from "../../lib/network";
import { type Problem, problemIf, under } from "../../lib/schema";
import { secretRefsIn } from "../../lib/secrets";
import { checkCluster } from "../cluster/checks";
import { INFRASTRUCTURES } from "../cluster/infrastructure";
import { checkBackup, checkSharedFolders } from "../etcd-backup/checks";
import { checkFlux } from "../flux/checks";
import type { Cluster } from "../model/cluster";
import { bootstrapHostOf, clustersOf, type Stack } from "../model/stack";
import { checkNodeMetadata } from "../node-annotations/checks";
import { checkUnits, controllersFor } from "../units/order";

function checkWorkloads(stack: Stack): Problem[] {
  const owners = new Map<string, string>();
  return clustersOf(stack).flatMap(({ name, path, isManagement, endpoint }) =>
    under(path, [
      ...problemIf(!isManagement && name === stack.management.name, [], "has the name of the management cluster"),
      ...(["address", "floatingIp"] as const).flatMap((key) => {
        const address = endpoint[key];
        const owner = address && owners.get(address);
        if (address && !owner) owners.set(address, name);
        return problemIf(owner, ["endpoint", key], `${address ?? ""} is already used by the cluster ${owner ?? ""}`);
      }),
    ]),
  );
}

function checkBootstrap({ settings: { bootstrap }, management }: Stack): Problem[] {
  const { pods, services } = bootstrap.network;
  const subnets = management.infrastructure.subnets(management.own);
  const clash = [...pods, ...services].flatMap((cidr) =>
    subnets
      .filter((subnet) => overlap(cidr, subnet))
      .map((subnet) => `${cidr} overlaps the machines' subnet ${subnet}`),
  );
  return under("bootstrap", [
    ...problemIf(
      pods.some((cidr) => services.some((other) => overlap(cidr, other))),
      "network.services",
      `${services.join()} overlaps network.pods ${pods.join()}`,
    ),
    ...Object.entries({ pods: [8, 24], services: [12, 28] } as const).flatMap(([key, [largest, smallest]]) =>
      (key === "pods" ? pods : services).flatMap((cidr) =>
        problemIf(
          !bootstrap.kubeconfig && (prefixOf(cidr) < largest || prefixOf(cidr) > smallest),
          ["network", key],
          `must be between a /${smallest} and a /${largest}, found ${cidr}`,
        ),
      ),
    ),
    ...problemIf(!bootstrap.kubeconfig && clash[0], "network", `${clash[0] ?? ""}, which kind could then not reach`),
    ...(["image", "etcdImageTag", "keep"] as const).flatMap((key) =>
      problemIf(bootstrap.kubeconfig && bootstrap[key], key, "is for kind, and bootstrap.kubeconfig is set"),
    ),
    ...under("units", checkUnits(bootstrap.units)),
    ...Object.entries(bootstrap.units).flatMap(([name, { manifests, serviceAccount }]) =>
      problemIf(
        manifests && serviceAccount,
        ["units", name, "serviceAccount"],
        "is not for the bootstrap cluster's manifests, which are applied with that cluster's own kubeconfig",
      ),
    ),
  ]);
}

/** No pod starts, and no machine boots, in less. */
const MIN_SECONDS = { ready: 5, machines: 10 };

const checkTimeouts = ({ settings: { timeouts } }: Stack): Problem[] =>
  (["ready", "machines"] as const).flatMap((key) =>
    problemIf(
      (timeouts[key] ?? Infinity) < MIN_SECONDS[key],
      ["timeouts", key],
      `must be ${MIN_SECONDS[key]}s or more, found ${timeouts[key] ?? 0}s, which no wait can meet; there is no value for "no limit"`,
    ),
  );

const checkAddOns = (cluster: Cluster): Problem[] => [
  ...checkBackup(cluster),
  ...checkNodeMetadata(cluster),
  ...under("units", checkUnits(cluster.settings.units)),
];

/** Everything that spans more than one setting. */
export function checkStack(stack: Stack): Problem[] {
  const { settings, management } = stack;
  const clusters = clustersOf(stack);
  const units = [settings.bootstrap.units, ...clusters.map((cluster) => cluster.settings.units)];
  const defined = Object.keys(settings.secrets);
  return [
    ...clusters.flatMap((cluster) => under(cluster.path, checkCluster(cluster, checkAddOns(cluster)))),
    ...Object.entries(INFRASTRUCTURES).flatMap(
      ([name, infrastructure]) =>
        infrastructure.checkTogether?.(
          clusters.filter((cluster) => cluster.settings.infrastructure === name),
          management,
          bootstrapHostOf(stack),
        ) ?? [],
    ),
    ...checkWorkloads(stack),
    ...checkSharedFolders(clusters),
    ...checkBootstrap(stack),
    ...checkTimeouts(stack),
    ...under("flux", checkFlux(settings.flux, units.flatMap(controllersFor))),
    ...secretRefsIn(settings).flatMap(({ name, path }) =>
      problemIf(
        !Object.hasOwn(settings.secrets, name),
        path,
        `names the secret ${name}, which is not in coppice:secrets (${defined.join(", ") || "it is empty"})`,
      ),
    ),
  ];
}
