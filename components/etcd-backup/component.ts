import * as pulumi from "@pulumi/pulumi";
import { fingerprint } from "../../lib/data";
import type { KubeObject } from "../../lib/objects";
import { storeOf } from "../cluster/backup-store";
import { kindOf } from "../cluster/credentials";
import { stagesOf } from "../cluster/stages";
import type { Cluster } from "../model/cluster";
import type { RenderedCluster } from "../model/rendered";
import { type Connection, timeoutIn } from "../resources/connection";
import { applyObjects } from "../resources/objects";
import { step } from "../resources/step";

export interface EtcdBackupArgs {
  readonly connection: Connection;
  readonly cluster: Cluster;
  /** The CronJob and its Secret. RKE2 has none. */
  readonly objects: readonly KubeObject[];
  readonly after: pulumi.Resource[];
}

/** Scheduled snapshots of etcd, proven by taking one whenever their destination or its keys change. */
export class EtcdBackup extends pulumi.ComponentResource {
  constructor(
    name: string,
    { connection, cluster, objects, after }: EtcdBackupArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("coppice:index:EtcdBackup", name, {}, opts);
    const dependsOn = applyObjects(connection, objects, { parent: this, dependsOn: after });
    const destination = fingerprint([
      { ...storeOf(cluster), schedule: undefined, retention: undefined },
      cluster.proxy,
      objects.filter(({ kind }) => kind === "Secret"),
    ]);
    const input = { credentials: connection.credentials, distribution: cluster.settings.distribution, destination };
    step(`${connection.name}/first-backup`, { create: "backup", input }, { parent: this, dependsOn });
    this.registerOutputs();
  }
}

/** For a cluster with backups, the step that takes a snapshot if its control plane is about to be replaced. */
export function snapshotStep(
  management: Connection,
  { cluster, objects, backup }: RenderedCluster,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  if (!storeOf(cluster)) return [];
  const input = {
    credentials: management.credentials,
    cluster: kindOf(cluster),
    objects: stagesOf(objects).controlPlane.filter(({ kind }) => kind !== "Secret"),
    job: backup,
    timeout: timeoutIn(management),
  };
  return [step(`${cluster.name}/snapshot`, { create: "snapshot", input }, opts)];
}
