import { dig, merge, type Data } from "../lib/data";
import { DEFAULT_KUBERNETES } from "../lib/releases";
import { metal } from "./metal";
import { openstack } from "./openstack";
import { SOCKET } from "./paths";
import type { LabProvider } from "./provider";

/** Its controller is in the part `cluster`, and its machines are the engine's own containers. */
const docker: LabProvider = {
  tasks: [],
  releases: [],
  adaptCluster(cluster, inherited) {
    const version = ((dig(inherited, "version") ?? DEFAULT_KUBERNETES) as string).replace(/^v?/, "v");
    const loadBalancerImage = { repository: "lab", tag: "latest" };
    return merge({ capd: { image: `lab/node:${version}`, dockerSocket: SOCKET, loadBalancerImage } }, cluster) as Data;
  },
};

/** By the name of the infrastructure. */
export const PROVIDERS: Readonly<Partial<Record<string, LabProvider>>> = {
  capd: docker,
  capo: openstack,
  capm3: metal,
};

export const providersOf = (names: readonly string[] = Object.keys(PROVIDERS)): LabProvider[] =>
  names.flatMap((name) => PROVIDERS[name] ?? []);
