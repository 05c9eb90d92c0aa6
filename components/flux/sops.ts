import { fromBase64, isData } from "../../lib/data";
import { CoppiceError } from "../../lib/errors";
import { idOf, type KubeObject, nameOf } from "../../lib/objects";
import { needsOf } from "./needs";

export const hasCiphertext = (text: string): boolean => text.includes("ENC[AES256_GCM,data:");

/** SOPS keeps its metadata beside what it encrypts, but a generator or a patch brings the ciphertext alone. */
export function isEncrypted(item: KubeObject): boolean {
  const encoded = item.kind === "Secret" && isData(item.data) ? Object.values(item.data) : [];
  return isData(item.sops) || [JSON.stringify(item), ...encoded.map(String).map(fromBase64)].some(hasCiphertext);
}

/** Leaves what is encrypted to Flux, which alone can decrypt it. That fails if Flux cannot start without it. */
export function withoutEncrypted(built: readonly KubeObject[], own: readonly KubeObject[]): KubeObject[] {
  const ownSecrets = new Set(own.filter(({ kind }) => kind === "Secret"));
  const encrypted = new Map(
    built.filter((item) => !ownSecrets.has(item) && isEncrypted(item)).map((item) => [idOf(item), item]),
  );
  const rest = built.filter((item) => !encrypted.has(idOf(item)));
  const faults = [
    ...own.filter((item) => encrypted.has(idOf(item))).map((item) => `${nameOf(item)} gets an encrypted patch`),
    ...rest.flatMap((item) =>
      needsOf(item).flatMap(({ id, isOptional }) =>
        encrypted.has(id) && !isOptional ? `${nameOf(item)} needs ${id}, which is encrypted` : [],
      ),
    ),
  ];
  if (faults.length > 0)
    throw new CoppiceError(
      `flux.directory: ${faults.join("; ")}. It is applied before Flux runs, and only Flux decrypts SOPS files. Make the reference optional, or do without the encryption.`,
    );
  return rest;
}
