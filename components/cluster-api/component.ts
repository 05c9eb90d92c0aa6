import * as pulumi from "@pulumi/pulumi";
import type { Connection } from "../resources/connection";
import { applyObjects } from "../resources/objects";
import { awaitWebhooks } from "../resources/ready";
import type { Installation } from "./objects";
import { webhookProbe } from "./probes";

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
    const install = (part: string, group: Installation[], certificatesAfter?: pulumi.Resource[]): pulumi.Resource[] => {
      const applied = group.flatMap(({ release, objects }) => {
        // The providers wait for cert-manager, so its CRDs go first, and it starts while theirs are applied.
        const first = connection.crds.get("Certificate.cert-manager.io");
        return applyObjects(connection, objects, {
          parent: this,
          release,
          crdsAfter: first && [first],
          certificatesAfter,
        });
      });
      const probes = group.flatMap(({ objects }) => webhookProbe(objects));
      const servers = group.flatMap(({ objects }) => objects);
      return [awaitWebhooks(connection, part, { probes, servers }, { parent: this, dependsOn: applied })];
    };
    const basics = installations.filter(({ release }) => release === "cert-manager" || release === "clusterctl");
    const providers = installations.filter((installation) => !basics.includes(installation));
    this.installed = install("providers", providers, install("cert-manager", basics));
    this.registerOutputs();
  }
}
