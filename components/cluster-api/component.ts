import * as pulumi from "@pulumi/pulumi";
import type { Connection } from "../resources/connection";
import { applyObjects } from "../resources/objects";
import type { Installation } from "./objects";

export interface ClusterApiArgs {
  readonly connection: Connection;
  readonly installations: readonly Installation[];
}

/** cert-manager and the providers. */
export class ClusterApi extends pulumi.ComponentResource {
  /** Done once every provider's webhook answers. */
  readonly installed: pulumi.Resource[];

  constructor(name: string, { connection, installations }: ClusterApiArgs, opts?: pulumi.ComponentResourceOptions) {
    super("coppice:index:ClusterApi", name, {}, opts);
    const install = (
      wanted: (installation: Installation) => boolean,
      certificatesAfter?: pulumi.Resource[],
    ): pulumi.Resource[] =>
      installations
        .filter(wanted)
        .flatMap(({ release, objects }) =>
          applyObjects(connection, objects, { parent: this, release, certificatesAfter }),
        );
    const isBasic = ({ release }: Installation): boolean => release === "cert-manager" || release === "clusterctl";
    const basics = install(isBasic);
    this.installed = install((installation) => !isBasic(installation), basics);
    this.registerOutputs();
  }
}
