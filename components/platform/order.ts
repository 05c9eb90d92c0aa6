// The order in which workload clusters roll.
import { unique } from "../../lib/data";
import { type Problem, problemIf, under, warningIf } from "../../lib/schema";
import { type Cluster, waveNumberOf } from "../model/cluster";
import type { Stack } from "../model/stack";

export interface Turn {
  /** The clusters of all the lower waves, which must be healthy. */
  readonly lower: string[];
  /** Those of the wave just before, which must be done with their units too. */
  readonly previous: string[];
  /** The one of its own wave whose place it takes. */
  readonly follows?: string;
}

/** `workloads` are in their stack's order. */
export function turnOf(workloads: readonly Cluster[], cluster: Cluster): Turn {
  const lower = workloads.filter((other) => waveNumberOf(other) < waveNumberOf(cluster));
  const wave = workloads.filter((other) => waveNumberOf(other) === waveNumberOf(cluster));
  const limits = wave.flatMap(({ settings }) => settings.waveConcurrency ?? []);
  const place = wave.findIndex(({ name }) => name === cluster.name) - (limits.length > 0 ? Math.min(...limits) : 1);
  const last = Math.max(...lower.map(waveNumberOf));
  return {
    lower: lower.map(({ name }) => name),
    previous: lower.filter((other) => waveNumberOf(other) === last).map(({ name }) => name),
    follows: wave[place]?.name,
  };
}

export function checkWaves({ management, workloads }: Stack): Problem[] {
  const unnumbered = workloads.filter(({ settings }) => settings.wave === undefined).map(({ name }) => name);
  const waves = unique(workloads.flatMap(({ settings }) => settings.wave ?? []));
  return [
    ...(["wave", "waveConcurrency"] as const).flatMap((key) =>
      under(
        management.path,
        problemIf(
          management.settings[key] !== undefined,
          key,
          "is for workload clusters; the management cluster goes first",
        ),
      ),
    ),
    ...warningIf(
      unnumbered.length > 0 && waves.some((wave) => wave >= 0),
      "workloadClusters",
      `a cluster with no wave is in wave 0, so ${unnumbered.join(", ")} may roll first; give workloadClusterDefaults a wave`,
    ),
  ];
}
