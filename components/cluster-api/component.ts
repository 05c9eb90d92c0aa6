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

/** The providers wait for cert-manager, so it gets the API server to itself at first, and starts while the rest is applied. */
export function afterCertManager({ crds }: Connection): pulumi.Resource[] {
  const applied = crds.get("Certificate.cert-manager.io");
  return applied ? [applied] : [];
}

/** cert-manager and the providers. */
export class ClusterApi extends pulumi.ComponentResource {
  /** The providers' objects, and the step that is done once every provider's webhook answers. */
  readonly installed: pulumi.Resource[];

  constructor(name: string, { connection, installations }: ClusterApiArgs, opts?: pulumi.ComponentResourceOptions) {
    super("coppice:index:ClusterApi", name, {}, opts);
    const install = (part: string, group: Installation[], certificatesAfter?: pulumi.Resource[]): pulumi.Resource[] => {
      const applied = group.flatMap(({ release, objects }) =>
        applyObjects(connection, objects, {
          parent: this,
          release,
          dependsOn: afterCertManager(connection),
          certificatesAfter,
        }),
      );
      const probes = group.flatMap(({ objects }) => webhookProbe(objects));
      const servers = group.flatMap(({ objects }) => objects);
      return [awaitWebhooks(connection, part, { probes, servers }, { parent: this, dependsOn: applied }), ...applied];
    };
    const basics = installations.filter(({ release }) => release === "cert-manager" || release === "clusterctl");
    const providers = installations.filter((installation) => !basics.includes(installation));
    this.installed = install("providers", providers, install("cert-manager", basics));
    this.registerOutputs();
  }
}
