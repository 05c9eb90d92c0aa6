/** What the Commands run. Pulumi's state holds these names, so none may ever be renamed or removed. */
export type StepName =
  | "bootstrap"
  | "provision"
  | "pivot"
  | "let-go"
  | "gate"
  | "teardown"
  | "find-bootstrap"
  | "cleanup"
  | "crds"
  | "webhooks"
  | "ready"
  | "rollout"
  | "check"
  | "drop-checks"
  | "access"
  | "start-sources"
  | "backup"
  | "snapshot"
  | "turn"
  | "keys"
  | "rewrite-secrets"
  | "prepare-hosts"
  | "retire-hosts"
  | "claim"
  | "look-up"
  | "attach"
  | "keep-data"
  | "release";

const renamed = (input: object, from: string, to: string): object =>
  Object.fromEntries(Object.entries(input).map(([key, value]) => [key === from ? to : key, value]));

/** Pulumi's state has a step's `timeout` under this key. Another key would run every step again. */
const STORED_TIMEOUT = "patience";

export const toStoredInput = (input: object): object => renamed(input, "timeout", STORED_TIMEOUT);

export const fromStoredInput = (input: object): object => renamed(input, STORED_TIMEOUT, "timeout");
