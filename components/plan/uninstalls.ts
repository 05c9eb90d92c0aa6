import { when } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";
import { distributionOf } from "../cluster/distribution";
import { INFRASTRUCTURES } from "../cluster/infrastructure";
import { clustersAmong } from "../cluster/view";
import type { ClusterView } from "../model/cluster";
import type { ClusterChange } from "../model/infrastructure";
import { CONTROL_PLANE } from "../model/settings/cluster";
import { MARKER_LABEL } from "../node-annotations/encoding";
import { fluxLosses, unitLosses } from "./flux-losses";
import { allLosses, type Losses } from "./losses";
import { manifestLosses } from "./manifest-losses";
import { type ClusterRecord, recordOf } from "./record";
import type { Running } from "./running";

/** Releases that run in a cluster of their own choosing. The others run in the management cluster. */
const PER_CLUSTER = [
  "calico",
  "kyverno",
  ...Object.values(INFRASTRUCTURES).flatMap(({ clusterReleases = {} }) => Object.keys(clusterReleases)),
];

/** The pod network that a distribution installs by itself. Undefined if it installs none. */
function ownCni({ pools }: ClusterView): string | undefined {
  const plane = pools.get(CONTROL_PLANE);
  return plane && distributionOf([plane])?.comparison.cniOf?.(plane);
}

/** An earlier Coppice recorded only that some cluster has Calico's release, which may not tell which. */
function cniOf(cluster: ClusterView, objects: readonly KubeObject[]): string | undefined {
  const record = recordOf(objects);
  const known = ownCni(cluster) ?? record.cluster(cluster.name).cni;
  if (known !== undefined) return known;
  if (!record.releases.includes("calico")) return "none";
  const isShared = clustersAmong(objects).some(
    (other) => !ownCni(other) && record.cluster(other.name).cni === "calico",
  );
  return isShared ? undefined : "calico";
}

function cniLosses({ was, before, after }: ClusterChange, now: ClusterView, known: ClusterRecord): Losses {
  const [from, to] = [cniOf(was, before) ?? known.cni, cniOf(now, after) ?? "none"];
  const cluster = was.name;
  if (from === to) return {};
  if (from === undefined)
    return {
      warnings: when(
        to === "none",
        `${cluster}: an earlier Coppice did not record network.cni. If it was calico, Calico is uninstalled and every pod loses its network.`,
      ),
    };
  if (from === "none")
    return { warnings: [`${cluster}: network.cni changes to ${to}, beside the pod network that the cluster now has.`] };
  const data = ownCni(was)
    ? "the distribution no longer looks after it, and every pod loses its network when it goes"
    : "every pod loses its network, and new nodes do not become Ready until another is installed";
  const reasons = [`network.cni changed from ${from} to ${to}`];
  return { uninstalls: [{ cluster, kind: "cni", name: from, reasons, data }] };
}

const hasKyverno = (cluster: ClusterView, objects: readonly KubeObject[]): boolean =>
  (recordOf(objects).cluster(cluster.name).annotations?.length ??
    Number(JSON.stringify(cluster.objects).includes(`${MARKER_LABEL}=true`))) > 0;

const kyvernoLosses = ({ was, before, after }: ClusterChange, now: ClusterView): Losses => ({
  uninstalls: when(hasKyverno(was, before) && !hasKyverno(now, after), {
    cluster: was.name,
    kind: "controller",
    name: "kyverno",
    reasons: ["no label carries any of nodeAnnotations any more"],
    data: "its namespace is deleted, and any policy of your own is no longer enforced",
  }),
});

function cloudLosses({ was: { name }, before, after }: ClusterChange): Losses {
  const [from = [], to = []] = [before, after].map((objects) => recordOf(objects).cluster(name).provides);
  return {
    warnings: from
      .filter((service) => !to.includes(service))
      .map((service) => `${name}: ${service} are turned off. Those that exist no longer follow the cluster's nodes.`),
  };
}

function providerLosses({ was, before, after }: ClusterChange): Losses {
  const kept = [...recordOf(after).releases, ...PER_CLUSTER];
  return {
    uninstalls: recordOf(before)
      .releases.filter((name) => !kept.includes(name))
      .map((name) => ({
        cluster: was.name,
        kind: "controller",
        name,
        reasons: ["no cluster of the stack needs it any more"],
        data: "its namespace is deleted, and any cluster from outside the stack that uses it is no longer managed",
      })),
  };
}

/** All but machines that a change takes from one cluster. `known` is what is known of it beside its record. */
export function lossesOf(change: ClusterChange, known: ClusterRecord, running?: Running): Required<Losses> {
  const { was, now } = change;
  return allLosses([
    ...(now ? [cniLosses(change, now, known)] : []),
    unitLosses(change),
    manifestLosses(change, running),
    ...(was.isManagement ? [fluxLosses(change), providerLosses(change)] : []),
    ...(now ? [kyvernoLosses(change, now), cloudLosses(change)] : []),
  ]);
}
