import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  webcrypto,
  X509Certificate,
} from "node:crypto";
import type * as X509 from "@peculiar/x509";
import { sha256 } from "./data";

export interface KeyPair {
  readonly certificate: string;
  readonly key: string;
}

const DAY_MS = 86_400_000;

// Loaded late: it takes longer than the rest of a step, and most runs issue nothing.
// eslint-disable-next-line @typescript-eslint/no-require-imports
const library = (): typeof X509 => require("@peculiar/x509") as typeof X509;

export const newKey = (): string =>
  generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" }).toString();

function algorithmOf(key: KeyObject): webcrypto.RsaHashedImportParams & Partial<webcrypto.EcKeyImportParams> {
  if (key.asymmetricKeyType === "rsa") return { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };
  const namedCurve = key.asymmetricKeyDetails?.namedCurve === "secp384r1" ? "P-384" : "P-256";
  return { name: "ECDSA", hash: "SHA-256", namedCurve };
}

interface Request {
  readonly subject: string | X509.Name;
  readonly key: string;
  readonly from: Date;
  readonly days: number;
  readonly extensions: X509.Extension[];
}

async function sign(request: Request, issuer: string | X509.Name, issuerKey: string): Promise<string> {
  const x509 = library();
  const signer = createPrivateKey(issuerKey);
  const algorithm = algorithmOf(signer);
  const der = signer.export({ type: "pkcs8", format: "der" });
  const publicKey = createPublicKey(request.key).export({ type: "spki", format: "der" });
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: `01${sha256(publicKey.toString("hex") + request.from.toISOString()).slice(0, 30)}`,
    subject: request.subject,
    issuer,
    notBefore: request.from,
    notAfter: new Date(request.from.getTime() + request.days * DAY_MS),
    signingAlgorithm: algorithm,
    publicKey: new x509.PublicKey(publicKey),
    signingKey: await webcrypto.subtle.importKey("pkcs8", der, algorithm, false, ["sign"]),
    extensions: request.extensions,
  });
  return `${certificate.toString("pem")}\n`;
}

/** Undefined for text that is no certificate, such as a service account's public key. */
export function expiryOf(pem: string): Date | undefined {
  try {
    return new Date(new X509Certificate(pem).validTo);
  } catch {
    return undefined;
  }
}

const RENEWAL_DAYS = 90;

export const renewalPeriod = (now: Date): number => Math.floor(now.getTime() / (RENEWAL_DAYS * DAY_MS));

/**
 * An administrator's client certificate. It is the same all through a 90-day period and valid for a year from its
 * start, so a preview is quiet, and each run has at least nine months left. (RSA signatures are deterministic.)
 */
export function adminCertificate(authority: KeyPair, key: string, now: Date): Promise<string> {
  const x509 = library();
  const request = {
    subject: "CN=coppice-admin, O=system:masters",
    key,
    from: new Date((renewalPeriod(now) * RENEWAL_DAYS - 1) * DAY_MS),
    days: 366,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth]),
    ],
  };
  return sign(request, new x509.X509Certificate(authority.certificate).subjectName, authority.key);
}

/** A server certificate that is its own authority. */
export async function selfSigned(
  dnsNames: readonly string[],
  addresses: readonly string[],
  days: number,
): Promise<KeyPair> {
  const x509 = library();
  const key = newKey();
  const subject = `CN=coppice-${sha256(key).slice(0, 8)}`;
  const extensions = [
    new x509.BasicConstraintsExtension(true, undefined, true),
    new x509.SubjectAlternativeNameExtension([
      ...dnsNames.map((value) => ({ type: "dns" as const, value })),
      ...addresses.map((value) => ({ type: "ip" as const, value })),
    ]),
  ];
  const from = new Date(Date.now() - DAY_MS);
  return { key, certificate: await sign({ subject, key, from, days: days + 1, extensions }, subject, key) };
}
