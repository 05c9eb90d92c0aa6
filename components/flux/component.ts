import * as pulumi from "@pulumi/pulumi";
import { type KubeObject, object } from "../../lib/objects";
import { isCustom } from "../../lib/waves";
import type { FluxSettings } from "../model/settings/flux";
import { type Connection, timeoutIn } from "../resources/connection";
import { applyObjects, type ApplyOptions } from "../resources/objects";
import { awaitObjects } from "../resources/ready";
import { step } from "../resources/step";
import { SOURCES_CLAIM, withoutVolume } from "./components";
import { outlivesDirectory } from "./retain";

export interface FluxArgs {
  readonly connection: Connection;
  readonly settings: FluxSettings;
  /** The in-cluster variant, patched, with its sync objects. */
  readonly objects: readonly KubeObject[];
  /** What the controllers wait for. */
  readonly after?: pulumi.Resource[];
}

const isSourceController = ({ kind, metadata }: KubeObject): boolean =>
  kind === "Deployment" && metadata.name === "source-controller";
const isClaim = ({ kind, metadata }: KubeObject): boolean =>
  kind === "PersistentVolumeClaim" && metadata.name === SOURCES_CLAIM.name;

/** Flux in the management cluster. The controllers start at once; `finish` adds what has to wait for the rest. */
export class Flux extends pulumi.ComponentResource {
  /** Done once the controllers run. */
  readonly started: pulumi.Resource[];
  private readonly options: ApplyOptions;

  constructor(
    name: string,
    private readonly args: FluxArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("coppice:index:Flux", name, {}, opts);
    const { connection, settings, objects } = args;
    const isGit = settings.managedBy === "git";
    this.options = {
      parent: this,
      release: "flux",
      handOver: isGit ? ({ kind }) => kind !== "Secret" : undefined,
      optionsFor: (item) => (outlivesDirectory(item) ? { retainOnDelete: true } : {}),
    };
    const early = objects.filter((item) => !isCustom(item) && !this.needsVolume(item));
    this.started = applyObjects(connection, early, { ...this.options, dependsOn: args.after });

    // The volume's driver may be a unit, so source-controller must be able to start without it.
    if (settings.persistentSources) {
      const deployment = objects.filter(isSourceController);
      const input = {
        credentials: connection.credentials,
        withVolume: deployment,
        withoutVolume: withoutVolume(deployment),
        timeout: timeoutIn(connection),
      };
      this.started.push(
        step(
          `${connection.name}/start-sources`,
          { create: "start-sources", input, frozen: isGit },
          { parent: this, dependsOn: [...this.started] },
        ),
      );
    }
  }

  private needsVolume(item: KubeObject): boolean {
    return this.args.settings.persistentSources !== undefined && (isSourceController(item) || isClaim(item));
  }

  /** Starts the sync and gives source-controller its volume, once the cluster and its units are there. */
  finish(after: pulumi.Resource[]): void {
    const { settings } = this.args;
    const start = [...this.started, ...after];
    // Synced files that hold Flux itself would attach the volume. Otherwise they may bring its driver.
    if (settings.managedBy === "git") this.sync(this.attachVolume(start));
    else this.attachVolume(this.sync(start));
    this.registerOutputs();
  }

  private sync(dependsOn: pulumi.Resource[]): pulumi.Resource[] {
    const { connection, objects } = this.args;
    const sync = objects.filter(isCustom);
    if (sync.length === 0) return dependsOn;
    const applied = applyObjects(connection, sync, { ...this.options, dependsOn });
    const watched = objects.filter(
      (item) => item.kind === "Secret" || /^(GitRepository|OCIRepository|Kustomization)$/.test(item.kind),
    );
    return [awaitObjects(connection, "Flux's sync", watched, { parent: this, dependsOn: applied })];
  }

  private attachVolume(dependsOn: pulumi.Resource[]): pulumi.Resource[] {
    const { connection, objects, settings } = this.args;
    if (!settings.persistentSources) return dependsOn;
    const storageClass = object("storage.k8s.io/v1", "StorageClass", { name: settings.persistentSources.storageClass });
    const canBind = awaitObjects(connection, "Flux's storage class", [storageClass], { parent: this, dependsOn });
    return applyObjects(
      connection,
      objects.filter((item) => this.needsVolume(item)),
      { ...this.options, dependsOn: [canBind] },
    );
  }
}
