import { type Data, fingerprint, pick, unique, when } from "../../../../lib/data";
import type { Field, Observed } from "../../../../lib/kinds";
import { ofKind } from "../../../../lib/objects";
import type { ClusterView } from "../../../model/cluster";
import type { ClusterChange, Review } from "../../../model/infrastructure";
import { wantedBy } from "../../machines";

/** The fields of an OpenStackCluster that CAPO's webhook lets change. It forbids all the others. */
const MUTABLE: string[] = [
  "identityRef",
  "bastion",
  "controlPlaneAvailabilityZones",
  "controlPlaneOmitAvailabilityZone",
  "managedSecurityGroups",
] satisfies (keyof Spec)[];

const SETTINGS: Record<string, string> = {
  externalNetwork: "capo.externalNetwork",
  disableExternalNetwork: "capo.externalNetwork",
  "apiServerLoadBalancer.provider": "capo.loadBalancerProvider",
};

type Spec = Observed<Field<"OpenStackCluster", "spec">>;

const specOf = ({ objects }: ClusterView): Spec => ofKind(objects, "OpenStackCluster")[0]?.spec ?? {};

function fixedFields({ apiServerLoadBalancer = {}, managedSubnets, ...rest }: Spec): Data {
  const { allowedCIDRs, monitor, ...balancer } = apiServerLoadBalancer;
  return {
    ...pick<unknown>(rest, (key) => !MUTABLE.includes(key)),
    ...Object.fromEntries(Object.entries(balancer).map(([key, value]) => [`apiServerLoadBalancer.${key}`, value])),
    managedSubnets: managedSubnets?.map(({ dnsNameservers, ...subnet }) => subnet),
  };
}

export function review({ was, now }: ClusterChange): Review {
  if (!now) return {};
  const [old, current] = [specOf(was), specOf(now)];
  const [before, after] = [fixedFields(old), fixedFields(current)];
  const shown = (value: unknown): string => (value === undefined ? "not set" : JSON.stringify(value));
  const changed = unique([...Object.keys(before), ...Object.keys(after)])
    .filter((field) => fingerprint(before[field]) !== fingerprint(after[field]))
    .filter((field, _, all) => field !== "disableExternalNetwork" || !all.includes("externalNetwork"));
  return {
    refusals: [
      ...changed.map(
        (field) =>
          `${now.path}.${SETTINGS[field] ?? "patches"}: CAPO does not let ${field} change once the cluster exists; it is ${shown(before[field])}, found ${shown(after[field])}`,
      ),
      ...when(
        old.managedSecurityGroups && !current.managedSecurityGroups,
        `${now.path}.patches: CAPO does not let managedSecurityGroups be removed once the cluster exists`,
      ),
      ...when(
        old.bastion && old.bastion.enabled !== false && !current.bastion,
        `${now.path}.patches: CAPO lets the bastion be removed only after an update that sets its enabled to false`,
      ),
    ],
  };
}

/** CAPO attaches each of a machine's volumes so that Nova deletes it with the server. */
export function fateOfData({ was }: ClusterChange, pool: string): string | undefined {
  const object = was.pools.get(pool);
  const name = object && wantedBy(object).templates[0]?.name;
  const template = ofKind(was.objects, "OpenStackMachineTemplate").find(({ metadata }) => metadata.name === name);
  const { rootVolume, additionalBlockDevices = [] } = template?.spec?.template?.spec ?? {};
  const names = [...when(rootVolume, "root"), ...additionalBlockDevices.map(({ name }) => name)];
  return names.length > 0 ? `their own volumes (${names.join(", ")}) are deleted with them` : undefined;
}
