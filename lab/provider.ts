import type { Data } from "../lib/data";
import type { ReleaseName } from "../lib/releases";
import type { Task } from "./tasks";

/** What the lab needs in order to give an infrastructure its machines. */
export interface LabProvider {
  /** Built after the part `cluster`, and only for those who ask for this infrastructure. */
  readonly tasks: readonly Task[];
  /** The upstream manifests that it needs beyond those of the part `cluster`. */
  readonly releases: readonly ReleaseName[];
  /** Runs outside the lab's network, once the engine is up. It leaves alone what is running already. */
  start?(): Promise<void>;
  /** Removes its state. By then the lab's containers, processes and network are gone. */
  clear?(): void;
  /** Added to the environment of every tool and test in the lab, whether or not it has been started. */
  env?(): NodeJS.ProcessEnv;
  /**
   * A cluster's settings, as written in the stack file, with what the lab needs them to be. `inherited` holds them
   * over `workloadClusterDefaults`.
   */
  adaptCluster(cluster: Data, inherited: Data): Data;
  /** The same for the rest of a stack whose management cluster is of this infrastructure. It runs last. */
  adaptStack?(config: Data): Data;
}
