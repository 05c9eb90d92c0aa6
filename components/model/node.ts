import type { Strings } from "../../lib/objects";
import type { SecretRef } from "../../lib/schema";
import type { Reveal } from "../../lib/secrets";
import type { Taint } from "./settings/node";

export interface NodeFile {
  readonly path: string;
  readonly permissions?: string;
  readonly content: string | SecretContent;
}

/** Content that holds a secret, and so reaches the node through a Secret. */
interface SecretContent {
  readonly ref: SecretRef;
  readonly text: (reveal: Reveal) => string;
}

/** Files, and the commands that run before and after Kubernetes starts. */
export interface Steps {
  readonly files?: readonly NodeFile[];
  readonly pre?: readonly string[];
  readonly post?: readonly string[];
}

/** What an infrastructure needs of its nodes. These values may use cloud-init's variables. */
export interface NodeIdentity {
  readonly name?: string;
  readonly kubeletArgs?: Strings;
  readonly labels?: Strings;
}

/** A file as every bootstrap provider takes it. */
export interface BootstrapFile {
  readonly path: string;
  readonly permissions: string;
  readonly content?: string;
  readonly encoding?: "base64";
  readonly contentFrom?: { secret: { name: string; key: string } };
}

/** One pool's nodes in a form that every distribution can take. */
export interface NodeSetup {
  readonly name?: string;
  readonly kubeletArgs: Strings;
  /** `key=value`, sorted. */
  readonly labels: string[];
  readonly taints: Taint[];
  readonly files: BootstrapFile[];
  readonly pre: string[];
  readonly post: string[];
  readonly users?: { name: string; sudo: string; shell: string; keys: string[] };
  readonly ntpServers?: string[];
  /** The content of the pool's Secret. */
  readonly secretFiles: Strings;
}
