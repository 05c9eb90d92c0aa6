import { z } from "zod";
import { accessAt, kindOf } from "../components/cluster/credentials";
import { API_PORT, apiAddressOf } from "../components/model/cluster";
import { clustersOf } from "../components/model/stack";
import { userPath } from "../components/platform/project";
import type { Access } from "../lib/credentials";
import { CoppiceError } from "../lib/errors";
import { readText } from "../lib/files";
import { parseYaml } from "../lib/yaml";
import { readState, type State, type Target } from "./target";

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

/** The state. Where it lacks a cluster whose address the stack fixes, a saved `recovery` output stands in. */
export async function readStateOr(target: Target, file: string | undefined): Promise<State> {
  const [state, saved] = [await readState(target), file === undefined ? {} : readRecoveryFile(file)];
  const others = clustersOf(target.stack).flatMap((cluster): [string, Access][] => {
    const [address, own] = [apiAddressOf(cluster), saved[cluster.name]];
    return address !== undefined && own
      ? [[cluster.name, accessAt(`https://${address}:${API_PORT}`, kindOf(cluster), own)]]
      : [];
  });
  return { ...state, credentials: { ...Object.fromEntries(others), ...state.credentials } };
}
