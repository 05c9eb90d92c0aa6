import fs from "node:fs";
import { rootCertificates } from "node:tls";

/** The CAs that Node trusts unless it is given some. Its own list leaves out those of NODE_EXTRA_CA_CERTS. */
export function defaultCas(): string[] {
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  try {
    return [...rootCertificates, ...(extra ? [fs.readFileSync(extra, "utf8")] : [])];
  } catch {
    // Node has warned of the file as it started, and goes on without it.
    return [...rootCertificates];
  }
}
