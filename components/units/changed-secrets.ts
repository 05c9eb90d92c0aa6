import type { Strings } from "../../lib/objects";
import { asTyped } from "../../lib/secrets";
import type { Units } from "../model/settings/units";

/** Release 0.1.0 gave a unit its secrets byte for byte. These warnings name the values that the upgrade from it changes. */
export const changedSecretValues = (cluster: string, units: Units, secrets: Strings): string[] =>
  Object.entries(units).flatMap(([name, { enabled, secretValues }]) =>
    Object.entries(secretValues)
      .filter(([, { secret }]) => enabled && asTyped(secrets[secret] ?? "") !== (secrets[secret] ?? ""))
      .map(
        ([path, { secret }]) =>
          `${cluster}: ${path} of the unit ${name} changes, because the secret ${secret} loses its final newline, CRLF or byte-order mark; a password that was set with those must be set again`,
      ),
  );
