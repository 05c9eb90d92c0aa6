import { selfSigned } from "../../lib/certificates";
import { base64, fromBase64 } from "../../lib/data";
import { required } from "../../lib/errors";
import {
  asKind,
  groupOf,
  isCrd,
  isKind,
  type KubeObject,
  type ObjectOf,
  secret,
  type Strings,
} from "../../lib/objects";

const INJECT_FROM = "cert-manager.io/inject-ca-from";
/** Long enough for a bootstrap cluster that is kept; each teardown issues what is missing. */
const VALID_DAYS = 365;

type Certificate = ObjectOf<"Certificate">;

const isCertificate = (item: KubeObject): item is Certificate =>
  isKind(item, "Certificate") && groupOf(item) === "cert-manager.io";

const secretFor = (certificate: Certificate, data: Strings): KubeObject => {
  const { secretName = "", secretTemplate } = certificate.spec ?? {};
  return secret(
    { name: secretName, namespace: certificate.metadata.namespace, labels: secretTemplate?.labels },
    data,
    "kubernetes.io/tls",
  );
};

/** The Secrets that cert-manager would fill for these objects. */
export const certificateSecrets = (objects: readonly KubeObject[]): KubeObject[] =>
  objects.filter(isCertificate).map((item) => secretFor(item, {}));

async function issue(certificate: Certificate, existing: readonly KubeObject[]): Promise<Strings> {
  const { secretName, dnsNames = [], ipAddresses = [] } = certificate.spec ?? {};
  // A running pod takes a minute to see a new certificate, so one that exists is kept.
  const kept = existing.find(
    ({ metadata }) => metadata.name === secretName && metadata.namespace === certificate.metadata.namespace,
  );
  const read = (key: string): string => fromBase64(String(asKind(kept, "Secret")?.data?.[key]));
  const pair = kept
    ? { certificate: read("tls.crt"), key: read("tls.key") }
    : await selfSigned(dnsNames, ipAddresses, VALID_DAYS);
  return { "tls.crt": pair.certificate, "tls.key": pair.key, "ca.crt": pair.certificate };
}

/**
 * Does cert-manager's work on the spot: each Certificate becomes its Secret, and each webhook gets its authority. A
 * temporary cluster then needs no cert-manager, and no pod starts before its certificate exists.
 */
export async function withInstantCertificates(
  objects: readonly KubeObject[],
  existing: readonly KubeObject[] = [],
): Promise<KubeObject[]> {
  const issued = new Map<string, Strings>();
  const secrets: KubeObject[] = [];
  for (const certificate of objects.filter(isCertificate)) {
    const data = await issue(certificate, existing);
    issued.set(`${certificate.metadata.namespace ?? ""}/${certificate.metadata.name}`, data);
    secrets.push(secretFor(certificate, data));
  }
  const inject = (item: KubeObject): KubeObject => {
    const from = item.metadata.annotations?.[INJECT_FROM];
    if (from === undefined) return item;
    const copy = structuredClone(item);
    const hooks = isCrd(copy)
      ? [copy.spec?.conversion?.webhook]
      : (asKind(copy, "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")?.webhooks ?? []);
    for (const hook of hooks)
      if (hook?.clientConfig)
        hook.clientConfig.caBundle = base64(required(issued.get(from)?.["ca.crt"], `The Certificate ${from}`));
    return copy;
  };
  return [...secrets, ...objects.filter((item) => groupOf(item) !== "cert-manager.io").map(inject)];
}
