import * as pulumi from "@pulumi/pulumi";
import { credentialsIn } from "../../lib/credentials";
import type { KubeObject } from "../../lib/objects";
import type { Timeout } from "../../lib/progress";
import type { BootstrapCluster } from "../bootstrap-cluster/component";
import { hostsStep, rollOut } from "../cluster/component";
import { clusterIdentity, identityChanges } from "../cluster/identity";
import { infrastructureOf } from "../cluster/infrastructure";
import { stagesOf } from "../cluster/stages";
import type { Tenant } from "../cluster/tenancy";
import { isControlPlane } from "../model/kinds";
import type { StackInput } from "../model/session";
import { connect, type Connection, type Timed, timeoutIn } from "../resources/connection";
import { applyEssentials } from "../resources/essentials";
import { applyObjects } from "../resources/objects";
import { Refusal } from "../resources/refusal";
import { step } from "../resources/step";
import type { Provisioned } from "./provision";

export interface ManagementClusterArgs extends Timed<Readonly<Record<"ready" | "machines", Timeout>>> {
  readonly input: StackInput;
  readonly bootstrap: BootstrapCluster;
  /** The Cluster API objects. */
  readonly objects: readonly KubeObject[];
  /** What a node needs to become Ready, and the guard: each list is one release. */
  readonly essentials: Readonly<Record<string, readonly KubeObject[]>>;
  /** Its place in a cloud that it shares with other stacks. */
  readonly tenant?: Tenant;
  readonly services: readonly KubeObject[];
  /** Installs what the cluster needs in order to manage itself. The pivot waits for what this returns. */
  readonly install: (connection: Connection) => pulumi.Resource[];
  /** Registers what must be done before the control plane changes. */
  readonly beforeRollout?: (connection: Connection, opts: pulumi.CustomResourceOptions) => pulumi.Resource[];
}

/** The management cluster: built from the bootstrap cluster, then handed its own objects. */
export class ManagementCluster extends pulumi.ComponentResource {
  /** For objects that need the cluster to manage itself first. */
  readonly connection: Connection;
  /** Done once the machines are as the stack describes them. */
  readonly rolledOut: pulumi.Resource;
  /**
   * Flux, the providers and their services. An object that needs one of them in order to be deleted must depend on these
   * directly: when both leave in one update, Pulumi does not order them through a resource that stays.
   */
  readonly controllers: pulumi.Resource[];

  constructor(name: string, args: ManagementClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    super("coppice:index:ManagementCluster", name, {}, opts);
    const { input, objects } = args;
    const timeout = timeoutIn(args);
    const parent = { parent: this };

    const provision = step(
      "provision",
      { create: "provision", input: { ...input, bootstrap: args.bootstrap.identity }, frozen: true },
      parent,
    );
    const access = provision.stdout.apply((json) => {
      const provisioned = JSON.parse(json) as Provisioned;
      const changes = identityChanges("cluster", provisioned.identity, clusterIdentity(objects));
      if (changes.length > 0) throw new Refusal(changes.join("\n"));
      return provisioned.credentials;
    });
    const credentials = access.apply(credentialsIn);
    // The undo is recorded before the pivot starts, because a create that fails leaves nothing to delete.
    const teardown = step("teardown", { delete: "teardown", input: { ...input, credentials } }, parent);

    const shared = { access, deletedWith: teardown, timeout: timeout.ready, crds: new Map() };
    const early = connect(name, shared, { ...parent, dependsOn: teardown });
    const essentials = applyEssentials(early, args.essentials, args.tenant, this);
    const installed = args.install(early);
    const dependsOn = [teardown, ...essentials, ...installed];
    const pivot = step(
      "pivot",
      { create: "pivot", input: { ...input, credentials }, frozen: true },
      { ...parent, dependsOn },
    );

    // Apart from the pivot, so that the rest of the update need not wait for it.
    step("let-go", { create: "let-go", input: { ...input, due: pivot.stdout }, frozen: true }, parent);

    // This provider is unknown until the pivot has run, so no preview tries to create what the move will deliver.
    const moved = pulumi.all([access, pivot.stdout]).apply(([known]) => known);
    this.connection = connect(name, { ...shared, access: moved }, parent, "self-managed");

    const stages = stagesOf(objects);
    const isCore = (item: KubeObject): boolean => isControlPlane(item) || /^(Namespace|\w*Cluster)$/.test(item.kind);
    const options = {
      ...parent,
      kinds: infrastructureOf(objects)?.kinds,
      optionsFor: (item: KubeObject) => ({ retainOnDelete: isCore(item) || undefined }),
    };
    const services = applyObjects(this.connection, args.services, {
      ...parent,
      areRunning: true,
      dependsOn: [pivot, ...installed],
    });
    this.controllers = [...installed, ...services];
    const hosts = { name, objects, connection: this.connection, timeout: timeout.machines };
    const prepared = hostsStep("prepare", hosts, { ...parent, dependsOn: [pivot, ...services] });
    const saved =
      args.beforeRollout?.(this.connection, { ...parent, dependsOn: [pivot, ...services, ...prepared] }) ?? [];
    const controlPlane = applyObjects(
      this.connection,
      [...stages.foundation, ...stages.cluster, ...stages.controlPlane],
      { ...options, dependsOn: [pivot, ...services, ...prepared, ...saved] },
    );
    this.rolledOut = rollOut({
      ...options,
      name,
      stages,
      connection: this.connection,
      timeout: timeout.machines,
      dependsOn: controlPlane,
    });
    this.registerOutputs();
  }
}
