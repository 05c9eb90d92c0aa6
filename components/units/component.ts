import * as pulumi from "@pulumi/pulumi";
import { unique } from "../../lib/data";
import { isCrd, type KubeObject } from "../../lib/objects";
import type { UnitObjects } from "../model/rendered";
import type { Connection } from "../resources/connection";
import { actingAs } from "../resources/impersonation";
import { applyObjects, applyWritten } from "../resources/objects";
import { awaitObjects } from "../resources/ready";
import { isInventory } from "./inventory";
import { isManifest, isRetained, reportsReady } from "./manifests";
import { definitionOf, isBuiltIn } from "./scope";

export interface UnitsArgs {
  /** The management cluster, whose Flux installs every cluster's units. */
  readonly connection: Connection;
  /** The cluster that they are for, if that is another. */
  readonly target?: Connection;
  readonly units: readonly UnitObjects[];
  readonly after: pulumi.Resource[];
}

/** Pulumi waits for each workload and tries nothing twice, so what one needs comes before it, and what it serves after. */
function stageOf(item: KubeObject, objects: readonly KubeObject[]): number {
  if (item.kind === "Namespace" || isCrd(item)) return 0;
  if (!isBuiltIn(item)) return definitionOf(item, objects) ? 5 : 2;
  if (/^(Deployment|DaemonSet|StatefulSet|ReplicaSet|Job|CronJob|Pod)$/.test(item.kind)) return 3;
  return /WebhookConfiguration$|PolicyBinding$|^APIService$/.test(item.kind) ? 4 : 1;
}

const isAccount = ({ kind }: KubeObject): boolean => kind === "ServiceAccount";

const within = (connection: Connection, { timeout }: UnitObjects): Connection =>
  timeout ? { ...connection, timeout } : connection;

/** One cluster's add-ons, each applied once those that it depends on are Ready. */
export class Units extends pulumi.ComponentResource {
  readonly ready: pulumi.Resource[];

  constructor(name: string, args: UnitsArgs, opts?: pulumi.ComponentResourceOptions) {
    super("coppice:index:Units", name, {}, opts);
    const { connection, target = connection, units } = args;
    const parent = { parent: this };
    // Units share these, and each must be pruned before its account goes.
    const accounts = units.flatMap(({ objects }) => objects.filter(isAccount));
    const after = [...args.after, ...applyObjects(connection, accounts, { ...parent, dependsOn: args.after })];
    const users = new Map<string | undefined, Connection>([[undefined, target]]);
    const ready = new Map<string, ReturnType<typeof awaitObjects>>();

    for (const unit of units) {
      const { inside = [], user } = unit;
      const needs = unit.dependsOn.flatMap((other) => ready.get(other) ?? []);
      const acting = users.get(user) ?? actingAs(target, user ?? "", parent);
      users.set(user, acting);
      // First, so that a plan knows of all that a failed update may have applied.
      const listed = applyObjects(connection, unit.objects.filter(isInventory), {
        ...parent,
        dependsOn: unique([...after, ...needs]),
      });
      const written = applyWritten(within(acting, unit), inside, {
        ...parent,
        dependsOn: unique([...after, ...needs, ...listed]),
        steps: needs,
        stageOf: (item) => stageOf(item, inside),
        optionsFor: (item) => ({ retainOnDelete: isRetained(item) }),
      });
      const own = unit.objects.filter((item) => !isAccount(item) && !isInventory(item));
      const options = { ...parent, dependsOn: applyObjects(connection, own, { ...parent, dependsOn: written }) };
      const goal = `the unit ${unit.name} of ${name}`;
      ready.set(
        unit.name,
        inside.some(isManifest)
          ? awaitObjects(within(target, unit), goal, inside, options, reportsReady)
          : awaitObjects(within(connection, unit), goal, own, options),
      );
    }
    this.ready = [...ready.values()];
    this.registerOutputs();
  }
}
