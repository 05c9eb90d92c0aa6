import { plain } from "../../lib/data";
import { isCrd, type KubeObject, ofKind } from "../../lib/objects";

/**
 * An object that the API server cannot try to create without calling this release's webhook server. It is empty,
 * so it reaches only a mutating webhook, and a release that has none gets no probe.
 */
export function webhookProbe(release: readonly KubeObject[]): KubeObject[] {
  const kinds = new Map(release.filter(isCrd).map((crd) => [crd.metadata.name, crd.spec?.names?.kind]));
  return ofKind(release, "MutatingWebhookConfiguration")
    .flatMap(({ webhooks }) => webhooks ?? [])
    .flatMap(({ clientConfig, rules = [] }) =>
      rules.flatMap(
        ({
          apiGroups: [group = ""] = [],
          apiVersions: [version = ""] = [],
          resources: [plural = ""] = [],
          operations,
        }) => {
          const kind = kinds.get(`${plural}.${group}`);
          const metadata = { name: "coppice-probe", namespace: clientConfig?.service?.namespace };
          return kind !== undefined && operations?.includes("CREATE")
            ? [plain({ apiVersion: `${group}/${version}`, kind, metadata })]
            : [];
        },
      ),
    )
    .slice(0, 1);
}
