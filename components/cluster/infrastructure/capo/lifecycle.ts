import { type Data, nonEmpty } from "../../../../lib/data";
import type { Kube } from "../../../../lib/kube/types";
import { asKind, type KubeObject, nameOf, ofKind, unmet } from "../../../../lib/objects";
import { waitFor } from "../../../../lib/progress";
import { INFRASTRUCTURE_GROUP } from "../../../model/infrastructure";
import type { Lifecycle, Tenancy } from "../../../model/lifecycle";
import { Cloud } from "./api";
import { lookUp } from "./cloud-controller";
import { attachFloatingIp } from "./floating-ip";
import { deleteServices, sweepLoadBalancers } from "./load-balancers";
import { ORC } from "./orc";
import { sweepRemains } from "./remains";
import { renewal } from "./renewal";
import { serversIn } from "./servers";
import type { Machine, Own } from "./settings";
import { type Site, siteOf } from "./site";
import { survey } from "./survey";
import { tracesIn } from "./traces";
import { retainVolumes } from "./volumes";

const RESOLVED = "coppice.dev/resolved";

const orcObjects = (kube: Kube, namespace: string, ...plurals: string[]): Promise<KubeObject[]> =>
  kube.list(plurals.map((plural) => `${plural}.${ORC}`).join(","), { namespace });

async function setOnDelete(kube: Kube, objects: readonly KubeObject[], onDelete: "detach" | "delete"): Promise<void> {
  for (const item of ofKind(objects, "FloatingIP", "Port", "ServerGroup").filter(
    ({ spec }) => spec?.managedOptions?.onDelete !== onDelete,
  ))
    await kube.patch(item, { spec: { managedOptions: { onDelete } } });
}

const serverObjects = (kube: Kube, namespace: string): Promise<KubeObject[]> =>
  kube.list(`openstackservers.${INFRASTRUCTURE_GROUP}`, { namespace });

/** A stack of an earlier release has an ORC object for its floating IP. */
const keepAddresses = async (name: string, kube: Kube): Promise<void> =>
  setOnDelete(kube, await orcObjects(kube, name, "floatingips"), "detach");

const tenancy: Tenancy<Own, Machine, Site> = {
  siteOf,
  traces: async (site, withSupport) => tracesIn(await Cloud.open(site), site.cluster, withSupport),

  lookUp,
  attach: attachFloatingIp,
  keepAddresses,
  retainVolumes,
  deleteLoadBalancers: deleteServices,
  sweep: sweepLoadBalancers,
  renewal,
};

export const lifecycle: Lifecycle<Own, Machine> = {
  survey,
  tenancy,

  servers: async (cluster, reveal) =>
    (await serversIn(await Cloud.open(siteOf(cluster, reveal)), cluster.name)).map(({ name }) => name),

  clearRemains: (cluster, reveal, timeout) =>
    waitFor("the old servers' load balancer and ports to go", timeout, async () =>
      sweepRemains(await Cloud.open(siteOf(cluster, reveal)), cluster.name, cluster.endpoint.floatingIp),
    ),

  awaitSupport: (name, kube, timeout) =>
    waitFor("the virtual IP's port and the server groups", timeout, async () =>
      (await orcObjects(kube, name, "ports", "servergroups")).flatMap((item) => unmet(item, "Available")),
    ),

  /**
   * A move drops each server's status. CAPO would look up its image, flavor and group by name again, and cannot even
   * delete the server if one of them has since gone or got a namesake. So their IDs travel in an annotation.
   */
  async beforeMove({ name }, { kube }) {
    for (const server of await serverObjects(kube, name)) {
      const { imageID, flavorID, serverGroupID } = asKind(server, "OpenStackServer")?.status?.resolved ?? {};
      const ids = nonEmpty({ imageID, flavorID, serverGroupID });
      if (imageID) await kube.patch(server, { metadata: { annotations: { [RESOLVED]: JSON.stringify(ids) } } });
    }
    // ORC knows no pause, and the move deletes the source's objects.
    await setOnDelete(kube, await orcObjects(kube, name, "servergroups"), "detach");
  },

  async afterMove({ name }, { kube }) {
    for (const server of await serverObjects(kube, name)) {
      const ids = server.metadata.annotations?.[RESOLVED];
      if (ids) await kube.patch(server, { status: { resolved: JSON.parse(ids) as Data } }, { subresource: "status" });
    }
    await setOnDelete(kube, await orcObjects(kube, name, "servergroups"), "delete");
  },

  afterDelete: (name, kube, timeout) =>
    waitFor("the virtual IP's port and the server groups to go", timeout, async () => {
      const addresses = await orcObjects(kube, name, "floatingips");
      const own = await orcObjects(kube, name, "ports", "servergroups");
      await setOnDelete(kube, addresses, "detach");
      await setOnDelete(kube, own, "delete");
      await kube.delete([...addresses, ...own]);
      return [...addresses, ...own].map((item) => `${nameOf(item)} still exists`);
    }),
};
