import { dig } from "../../lib/data";
import { isCrd, type KubeObject, object } from "../../lib/objects";

interface Webhook {
  readonly clientConfig: { service?: { namespace: string } };
  readonly rules?: Record<"apiGroups" | "apiVersions" | "resources" | "operations", string[]>[];
}

/**
 * An object that the API server cannot try to create without calling this release's webhook server. It is empty,
 * so it reaches only a mutating webhook, and a release that has none gets no probe.
 */
export function webhookProbe(release: readonly KubeObject[]): KubeObject[] {
  const kinds = new Map(
    release.filter(isCrd).map((crd) => [crd.metadata.name, String(dig(crd, "spec", "names", "kind"))]),
  );
  return release
    .filter(({ kind }) => kind === "MutatingWebhookConfiguration")
    .flatMap(({ webhooks }) => (webhooks ?? []) as Webhook[])
    .flatMap(({ clientConfig, rules = [] }) =>
      rules.flatMap(
        ({ apiGroups: [group = ""], apiVersions: [version = ""], resources: [plural = ""], operations }) => {
          const kind = kinds.get(`${plural}.${group}`);
          const metadata = { name: "coppice-probe", namespace: clientConfig.service?.namespace };
          return kind !== undefined && operations.includes("CREATE")
            ? [object(`${group}/${version}`, kind, metadata, {})]
            : [];
        },
      ),
    )
    .slice(0, 1);
}
