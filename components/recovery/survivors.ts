// A recovery builds a cluster with the old one's authority and address, so nothing of the old one may be left to run.
import type { Access } from "../../lib/credentials";
import { when } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { ApiError } from "../../lib/kube";
import { answers } from "../../lib/network";
import type { ObjectOf } from "../../lib/objects";
import type { Reveal } from "../../lib/secrets";
import type { Cluster } from "../model/cluster";
import { quickly } from "./census";

export const KUBELET_PORT = 10250;

/** Even an error from the API counts. A load balancer with nothing behind it, or another cluster's API, does not. */
export const isAnswering = async (access: Access): Promise<boolean> =>
  (await quickly(access)).checkReady().then(
    () => true,
    (error: unknown) => error instanceof ApiError,
  );

export const addressesOf = ({ status }: ObjectOf<"Machine">): string[] =>
  (status?.addresses ?? []).flatMap(({ type, address }) => when(type === "InternalIP" && address, address ?? ""));

export const stillAnswers = ({ cluster, server }: Access): CoppiceError =>
  new CoppiceError(
    `${cluster} still answers at ${server}, so nothing was changed. To put its data back, use \`coppice backup restore\`; ` +
      "for a lost state, `coppice adopt`.",
  );

async function kubeletsAmong(machines: readonly ObjectOf<"Machine">[]): Promise<string[]> {
  const found = machines
    .flatMap(addressesOf)
    .map(async (address) => when(await answers(address, KUBELET_PORT), address));
  return (await Promise.all(found)).flat();
}

/** Where the infrastructure cannot list servers, the `machines` that the cluster is known to have had are asked. */
export async function refuseSurvivors(
  cluster: Cluster,
  machines: readonly ObjectOf<"Machine">[],
  reveal: Reveal,
): Promise<void> {
  const left = (await cluster.infrastructure.lifecycle.servers?.(cluster, reveal)) ?? (await kubeletsAmong(machines));
  if (left.length > 0)
    throw new CoppiceError(
      `${cluster.name} still has machines (${left.join(", ")}), so nothing was changed. If one of its control plane runs, use ` +
        "`coppice backup restore`. Otherwise delete them, or power a host off, and run this again.",
    );
}
