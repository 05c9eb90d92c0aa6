import * as pulumi from "@pulumi/pulumi";
import type { Access } from "../../lib/credentials";
import { required } from "../../lib/errors";
import { hostsStep, rollOut, turnStep } from "../cluster/component";
import { stagesOf } from "../cluster/stages";
import type { Tenant } from "../cluster/tenancy";
import { snapshotStep } from "../etcd-backup/component";
import { isControlPlane } from "../model/kinds";
import type { RenderedCluster } from "../model/rendered";
import { connect, type Connection, type Timed, timeoutIn } from "../resources/connection";
import { applyEssentials } from "../resources/essentials";
import { applyObjects } from "../resources/objects";
import { step } from "../resources/step";

export interface WorkloadClusterArgs extends Timed {
  readonly management: Connection;
  readonly rendered: RenderedCluster;
  /** The providers, and the clusters that roll before this one. */
  readonly after: pulumi.Resource[];
  /** The clusters of the lower waves. */
  readonly lower?: readonly string[];
  /** Its place in a cloud that it shares with other stacks. */
  readonly tenant?: Tenant;
  /** By this, its deletes find today's stack file. */
  readonly stackId?: string;
}

/** A cluster that the management cluster manages. Unlike that one's, its objects are really deleted. */
export class WorkloadCluster extends pulumi.ComponentResource {
  /** The workload cluster itself. */
  readonly connection: Connection;
  readonly rolledOut: pulumi.Resource;

  constructor(name: string, args: WorkloadClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    super("coppice:index:WorkloadCluster", name, {}, opts);
    const { management, rendered, tenant, lower = [], stackId: id } = args;
    const timeout = timeoutIn(args);
    const { cluster, objects, essentials } = rendered;
    const parent = { parent: this };
    const stages = stagesOf(objects);
    const after = [...args.after, ...turnStep(management, rendered, lower, { ...parent, dependsOn: args.after })];

    const inCloud = { tenant, credentials: management.credentials };
    const claimed = tenant
      ? [step(`${name}/claim`, { create: "claim", input: inCloud }, { ...parent, dependsOn: after })]
      : [];

    const hosts = { name, objects, connection: management, timeout };
    const prepared = hostsStep("prepare", hosts, { ...parent, dependsOn: after });

    // The Cluster depends on its namespace, credentials and hosts, so they outlive its machines.
    const outliving = { ...management, deletedWith: undefined };
    const foundation = applyObjects(outliving, stages.foundation, {
      ...parent,
      kinds: cluster.infrastructure.kinds,
      dependsOn: [...after, ...claimed, ...prepared],
    });
    const root = required(
      applyObjects(outliving, stages.cluster, { ...parent, dependsOn: [...after, ...foundation] })[0],
      "The Cluster",
    );

    // Pulumi would wait for ever for a Cluster whose network still has a Service's load balancer.
    const attached = tenant
      ? [
          step(
            `${name}/cloud`,
            { create: "attach", delete: "release", input: { ...inCloud, id, timeout } },
            { ...parent, dependsOn: root },
          ),
        ]
      : [];

    const retiring = hostsStep("retire", { ...hosts, id }, { ...parent, dependsOn: root });

    const owned = { ...management, deletedWith: root };
    const snapshot = snapshotStep(management, rendered, { ...parent, dependsOn: [root, ...attached, ...retiring] });
    const controlPlane = applyObjects(owned, stages.controlPlane, {
      ...parent,
      dependsOn: [root, ...attached, ...retiring, ...snapshot],
    });
    const { infrastructure, distribution } = cluster.settings;
    const input = {
      credentials: management.credentials,
      cluster: { name, infrastructure, distribution },
      objects: objects.filter(isControlPlane),
      timeout,
    };
    const started = step(
      `${name}/access`,
      { create: "access", input, frozen: true },
      { ...parent, dependsOn: controlPlane },
    );
    const access = started.stdout.apply((json) => JSON.parse(json) as Access);
    this.connection = connect(
      name,
      { access, deletedWith: root, timeout: timeoutIn(management), crds: new Map() },
      parent,
    );

    const network = applyEssentials(this.connection, essentials, tenant, this);
    this.rolledOut = rollOut({
      ...parent,
      name,
      stages,
      connection: owned,
      timeout,
      dependsOn: [started, ...controlPlane, ...network],
    });
    this.registerOutputs();
  }
}
