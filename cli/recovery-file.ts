import { z } from "zod";
import { userPath } from "../components/platform/project";
import type { Access } from "../lib/credentials";
import { CoppiceError } from "../lib/errors";
import { readText } from "../lib/files";
import { parseYaml } from "../lib/yaml";

/** By cluster, as the stack's `recovery` output has it. */
export type Recovery = Record<string, Access["recovery"]>;

const recoverySchema = z.record(z.string(), z.record(z.string(), z.record(z.string(), z.base64())));

export function readRecoveryFile(file: string): Recovery {
  const text = readText(userPath(file));
  const { data } = recoverySchema.safeParse(parseYaml(text, file));
  if (data) return data;
  const cause = text.includes("[secret]") ? ", and it was saved without --show-secrets" : "";
  throw new CoppiceError(
    `--recovery: ${file} must be the output of \`pulumi stack output recovery --show-secrets --json\`${cause}.`,
  );
}
