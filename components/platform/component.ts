import * as pulumi from "@pulumi/pulumi";
import { fingerprint, mapValues, pick } from "../../lib/data";
import { required } from "../../lib/errors";
import type { KubeObject, Strings } from "../../lib/objects";
import { revealFrom } from "../../lib/secrets";
import { BootstrapCluster } from "../bootstrap-cluster/component";
import { storeOf } from "../cluster/backup-store";
import type { Expected } from "../cluster/check";
import { rewriteStep, turnStep } from "../cluster/component";
import { kindOf } from "../cluster/credentials";
import { checksTurnedOff } from "../cluster/health-checks";
import { inventoryIn } from "../cluster/inventory";
import { isPool } from "../cluster/machines";
import { tenantOf } from "../cluster/tenancy";
import { afterCertManager, ClusterApi } from "../cluster-api/component";
import { EtcdBackup, snapshotStep } from "../etcd-backup/component";
import { Flux } from "../flux/component";
import { ManagementCluster } from "../management-cluster/component";
import type { RenderedCluster } from "../model/rendered";
import { type StackInput, timeoutOf } from "../model/session";
import { clustersOf, type Stack } from "../model/stack";
import { NodeAnnotations } from "../node-annotations/component";
import { wantedKeysIn } from "../plan/encryption";
import { type Connection, timeoutIn } from "../resources/connection";
import { patching } from "../resources/objects";
import { repeating, step } from "../resources/step";
import { Units } from "../units/component";
import { WorkloadCluster } from "../workload-cluster/component";
import type { Adoption } from "./adoption";
import { recoveryKeysOf } from "./keys";
import type { Rendered } from "./objects";
import { turnOf } from "./order";
import { isRepeated, type Unfinished } from "./unfinished";

/** `loadPlatform` makes these. */
export interface PlatformArgs {
  /** Tells this platform from the program's others. */
  readonly id?: string;
  readonly stack: Stack;
  readonly rendered: Rendered;
  readonly input: StackInput;
  /** The value of the `deployed` output once this update has succeeded. */
  readonly deployed: string;
  /** Tells the next update that this one began. */
  readonly marker?: KubeObject;
  readonly unfinished?: Unfinished;
  /** When the plan was made. */
  readonly planned?: Date;
  readonly kept?: Adoption["kept"];
}

/** `plan` and the upgrade checks read `deployed` back. */
export interface PlatformOutputs {
  readonly endpoint: pulumi.Output<string>;
  readonly kubeconfig: pulumi.Output<string>;
  readonly workloadKubeconfigs: Record<string, pulumi.Output<string>>;
  /** By cluster, the Secrets that a recovery needs from outside it. */
  readonly recovery: Record<string, pulumi.Output<Record<string, Strings>>>;
  readonly deployed: pulumi.Output<string>;
}

export const outputName = (name: string, id: string | undefined): string => (id === undefined ? name : `${name}-${id}`);

const expectedOf = (stack: Stack, { cluster, objects }: RenderedCluster): Expected => ({
  cluster: cluster.name,
  pools: objects.filter(isPool),
  hosts: inventoryIn(objects),
  timeout: timeoutOf(stack, "machines", cluster),
});

/** Every stack has it, since it is also for a cluster whose settings have lost `encryptSecrets`. */
function keysStep(connection: Connection, rendered: Rendered, opts: pulumi.CustomResourceOptions): pulumi.Resource {
  const clusters = [rendered.management, ...rendered.workloads].map(({ cluster, objects }) => ({
    ...kindOf(cluster),
    ...wantedKeysIn(objects),
  }));
  const input = { credentials: connection.credentials, clusters, timeout: timeoutIn(connection) };
  return step("keys", { create: "keys", input }, opts);
}

/** One environment: the management cluster, all that runs in it, and its workload clusters. */
export class Platform extends pulumi.ComponentResource {
  readonly outputs: PlatformOutputs;
  /** The outputs under the names that the program must export. With an `id`, each name ends in it. */
  readonly exports: Record<string, unknown>;
  private readonly children: pulumi.Resource[] = [];

  constructor(
    name: string,
    { id, stack, rendered, input, deployed, marker, unfinished, planned, kept }: PlatformArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const repeats = unfinished ? [repeating((stepName) => isRepeated(unfinished, stepName), planned)] : [];
    const transformations = [...(opts?.transformations ?? []), ...repeats, ...(kept ? [patching(kept)] : [])];
    // A URN has the types of its parents and not their names, so only the type can keep two platforms' children apart.
    super(
      id === undefined ? "coppice:index:Platform" : `coppice:index/${id}:Platform`,
      name,
      {},
      { ...opts, transformations },
    );
    const parent = { parent: this };
    const { management: cluster } = stack;

    const reveal = revealFrom(input.secrets);

    let flux!: Flux;
    const management = new ManagementCluster(
      cluster.name,
      {
        input,
        bootstrap: new BootstrapCluster("bootstrap", input, parent),
        objects: rendered.management.objects,
        essentials: {
          ...rendered.management.essentials,
          platform: [...rendered.platform, ...(marker ? [marker] : [])],
        },
        services: rendered.services,
        tenant: tenantOf(cluster, reveal),
        timeout: { ready: timeoutOf(stack, "ready"), machines: timeoutOf(stack, "machines") },
        beforeRollout: (connection, options) => {
          const ready = [
            ...turnStep(connection, rendered.management, [], options),
            keysStep(connection, rendered, options),
          ];
          return [...ready, ...snapshotStep(connection, rendered.management, { ...options, dependsOn: ready })];
        },
        install: (connection) => {
          const { installed } = new ClusterApi(
            "cluster-api",
            { connection, installations: rendered.providers },
            parent,
          );
          const after = afterCertManager(connection);
          flux = new Flux("flux", { connection, settings: stack.settings.flux, objects: rendered.flux, after }, parent);
          return [...flux.started, ...installed];
        },
      },
      parent,
    );
    flux.finish(
      this.addOns(
        rendered.management,
        management.connection,
        management.connection,
        [management.rolledOut],
        flux.started,
      ),
    );

    const connections: Record<string, Connection> = { [cluster.name]: management.connection };
    const ends = new Map<string | undefined, Record<"machines" | "addOns", pulumi.Resource[]>>();
    for (const workload of rendered.workloads) {
      const { lower, previous, follows } = turnOf(stack.workloads, workload.cluster);
      const before = ends.get(follows)?.machines ?? previous.flatMap((other) => ends.get(other)?.addOns ?? []);
      const args = {
        tenant: tenantOf(workload.cluster, reveal),
        management: management.connection,
        rendered: workload,
        stackId: input.id,
        timeout: timeoutOf(stack, "machines", workload.cluster),
        after: [management.rolledOut, ...management.controllers, ...before],
        lower,
      };
      const { connection, rolledOut } = this.adopt(new WorkloadCluster(workload.cluster.name, args, parent));
      // Flux must uninstall a unit while its cluster is still there, so these are really deleted.
      const addOns = this.addOns(
        workload,
        connection,
        { ...management.connection, deletedWith: undefined },
        [rolledOut],
        flux.started,
      );
      connections[workload.cluster.name] = connection;
      ends.set(workload.cluster.name, { machines: [rolledOut], addOns });
    }

    // Pulumi walks every path below a protected resource, and this graph has too many. So `protect` goes on markers
    // that depend on nothing and stop a preview, while the gate and `loadPlatform` stop a run that skips it.
    for (const { name: clusterName, protect } of clustersOf(stack))
      this.adopt(step(`${clusterName}/protection`, { input: {} }, { ...parent, protect }));

    // It runs again when a cluster leaves the stack, and Pulumi deletes nothing before every update has ended.
    const { credentials, kubeconfig } = management.connection;
    const staying = clustersOf(stack).map((other) => other.name);
    this.adopt(
      step(
        "keep-data",
        { create: "keep-data", input: { credentials, staying } },
        { ...parent, dependsOn: management.rolledOut },
      ),
    );

    // Pulumi would delete these last, after waiting for the very machine that the user wants to be left alone.
    const checks = clustersOf(stack).flatMap(checksTurnedOff);
    if (checks.length > 0)
      this.adopt(step("drop-checks", { create: "drop-checks", input: { credentials, checks } }, parent));

    // Any change can break a node, so this runs again after each.
    const clusters = [rendered.management, ...rendered.workloads].map((item) => expectedOf(stack, item));
    const check = step(
      "check",
      { create: "check", input: { credentials, clusters, content: fingerprint(deployed) } },
      { ...parent, dependsOn: [management, flux, ...this.children] },
    );

    // It depends on everything, so `destroy` comes to it first, and a refusal has cost nothing.
    const gate = step("gate", { delete: "gate", input: { ...input, credentials } }, { ...parent, dependsOn: check });

    const workloads = pick(connections, (key) => key !== cluster.name);
    this.outputs = {
      endpoint: pulumi.unsecret(credentials.server),
      kubeconfig,
      workloadKubeconfigs: mapValues(workloads, (connection) => connection.kubeconfig),
      recovery: mapValues(connections, (connection, key) => {
        const keys = recoveryKeysOf(
          required(
            clustersOf(stack).find((other) => other.name === key),
            key,
          ),
          input.secrets,
        );
        return pulumi.secret(connection.access.apply(({ recovery }) => ({ ...recovery, ...keys })));
      }),
      deployed: pulumi.secret(gate.id.apply(() => deployed)),
    };
    this.exports = Object.fromEntries(Object.entries(this.outputs).map(([key, value]) => [outputName(key, id), value]));
    this.registerOutputs();
  }

  private adopt<T extends pulumi.Resource>(child: T): T {
    this.children.push(child);
    return child;
  }

  /** A cluster's backup, annotations and units. Units come after the annotations, which Longhorn reads only once. */
  private addOns(
    { cluster, objects, backup, nodeAnnotations, units, isPlanePending }: RenderedCluster,
    connection: Connection,
    flux: Connection,
    after: pulumi.Resource[],
    controllers: pulumi.Resource[],
  ): pulumi.Resource[] {
    const parent = { parent: this };
    const rewritten = rewriteStep(connection, objects, { ...parent, dependsOn: after }).map((item) => this.adopt(item));
    // A distribution's own backups are part of the control plane's configuration, and cannot be tried before that.
    if (storeOf(cluster) && !(isPlanePending && cluster.distribution.backups?.by === "distribution"))
      this.adopt(
        new EtcdBackup(cluster.name, { connection, cluster, objects: backup, after: [...after, ...rewritten] }, parent),
      );
    const annotated =
      nodeAnnotations.length > 0
        ? [this.adopt(new NodeAnnotations(cluster.name, { connection, objects: nodeAnnotations, after }, parent)).ready]
        : [];
    const installed =
      units.length > 0
        ? this.adopt(
            new Units(
              cluster.name,
              { connection: flux, target: connection, units, after: [...after, ...annotated, ...controllers] },
              parent,
            ),
          ).ready
        : [];
    return [...after, ...installed];
  }
}
