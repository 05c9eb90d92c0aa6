import { Kube } from "../../lib/kube/types";
import type { KubeObject, Strings } from "../../lib/objects";
import type { SecretRef } from "../../lib/schema";
import type { Cluster } from "./cluster";

/** Where a cluster's snapshots go, whichever block says so. */
export interface Store {
  readonly schedule: string;
  readonly retention: number;
  /** `host` or `host:port`. */
  readonly host: string;
  readonly isHttps: boolean;
  readonly bucket: string;
  /** With no slash at either end. It may be empty. */
  readonly folder: string;
  readonly region?: string;
  readonly verifyTls: boolean;
  readonly ca?: string;
  readonly addressing?: "path" | "virtualHost";
  readonly keys?: { readonly access: SecretRef; readonly secret: SecretRef };
  readonly encryptionKey?: SecretRef;
}

/** A cluster's snapshots of etcd, as a rendering shows them. */
export interface ShownBackups {
  /** Undefined if they stay on the nodes. */
  readonly place?: string;
  readonly retention: number;
  readonly verifiesTls: boolean;
  /** The placeholder of the encryption key. */
  readonly key?: string;
}

/** etcd is a static pod, of which Coppice's CronJob takes snapshots. */
export interface JobBackups {
  readonly by: "job";
  etcdImage(cluster: Cluster): string;
}

/** Runs a command as root on a control plane node with these labels, and fails if the command does. */
export type RunOnNode = (command: readonly string[], nodeSelector: Strings) => Promise<void>;

/** The distribution takes, uploads and prunes its own snapshots. */
export interface OwnBackups {
  readonly by: "distribution";
  /** What holds without a `backup` block. */
  readonly defaults: Pick<Store, "schedule" | "retention">;
  /** What its own block says of the store. */
  storeIn(cluster: Cluster): Partial<
    Pick<Store, "schedule" | "retention" | "bucket" | "folder" | "region" | "verifyTls">
  > & {
    endpoint?: string;
  };
  shownIn(plane: KubeObject): ShownBackups | undefined;
  /** When an object in the bucket was taken, if it is a snapshot. */
  timeOf(name: string): Date | undefined;
  /** The objects in which a cluster lists its own snapshots. */
  readonly records: {
    readonly type: string;
    /** When each whole snapshot was taken. With `uploaded`, only those in the bucket count. */
    timesIn(objects: readonly KubeObject[], uploaded: boolean): Date[];
  };
  /** Takes a snapshot now, and says what was uploaded. */
  take(kube: Kube, name: string, run: RunOnNode): Promise<string>;
  /** What a person does in order to restore a snapshot. `management` holds the cluster's Cluster. */
  restoreSteps(cluster: Cluster, store: Store, snapshot: string, management: Cluster): string;
}

export type Backups = JobBackups | OwnBackups;
