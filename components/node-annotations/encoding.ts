import { base64, sha256, sortedEntries } from "../../lib/data";
import type { Strings } from "../../lib/objects";
import { LABEL_VALUE } from "../../lib/schema";

// This file defines a stored format: nodes keep these labels, and any change to them replaces machines.

/** Tells the policy that a node's labels carry annotations. */
export const MARKER_LABEL = "sylva.org/annotate-node-from-label";
export const DONE_LABEL = `${MARKER_LABEL}-done-by`;

export const MAX_VALUE_BYTES = 4096;
const LABEL_LENGTH = 63;
/** A wrapped piece has an `x` at each end. */
const WRAPPED_LENGTH = LABEL_LENGTH - 2;
export const MAX_PLAIN_PIECES = 10;
export const MAX_WRAPPED_PIECES = Math.ceil((Math.ceil(MAX_VALUE_BYTES / 3) * 4) / WRAPPED_LENGTH);
/** base64's symbols that a label cannot hold, and what a wrapped piece has in their place. */
export const ESCAPES = { "+": "-", "/": "_", "=": "." };

const cut = (text: string, length: number): string[] => text.match(new RegExp(`.{1,${length}}`, "g")) ?? [];

export const domainOf = (key: string): string => (key.includes("/") ? key.slice(0, key.indexOf("/")) : "");

export const isIn = (key: string, ...domains: string[]): boolean =>
  domains.some((domain) => `.${domainOf(key)}`.endsWith(`.${domain}`));

/**
 * Whether the labels `key` and `key0` to `key9` are free to carry this annotation. Keys that do not end in a digit
 * cannot share any of those. `labels` holds the names of all the labels that the cluster's settings give.
 */
export const mayBePlain = (key: string, labels: ReadonlySet<string>): boolean =>
  /\D$/.test(key) &&
  key.length - key.indexOf("/") - 1 < LABEL_LENGTH &&
  !isIn(key, "kubernetes.io", "k8s.io", "x-k8s.io", "metal3.io", "coppice.dev", "sylva.org") &&
  !["", ...Array(10).keys()].some((digit) => labels.has(`${key}${digit}`));

/** The label that counts an annotation's wrapped pieces, which are named `<it>-0`, `<it>-1` and so on. */
export const wrappedLabel = (key: string): string => `annotation.coppice.dev/${sha256(key).slice(0, 16)}`;

/** Sylva's scheme: base64 with `-x` for `=`, in pieces of 63. Undefined where that gives no legal labels. */
function plainLabels(key: string, value: string): Strings | undefined {
  const pieces = cut(base64(value).replaceAll("=", "-x"), LABEL_LENGTH);
  if (pieces.length === 0 || pieces.length > MAX_PLAIN_PIECES || !pieces.every((piece) => LABEL_VALUE.test(piece)))
    return undefined;
  return Object.fromEntries(pieces.map((piece, index) => [pieces.length === 1 ? key : `${key}${index}`, piece]));
}

function wrappedLabels(key: string, value: string): Strings {
  const escaped = Object.entries(ESCAPES).reduce((text, [from, to]) => text.replaceAll(from, to), base64(value));
  const pieces = cut(escaped, WRAPPED_LENGTH);
  const name = wrappedLabel(key);
  return {
    [name]: String(pieces.length),
    ...Object.fromEntries(pieces.map((piece, index) => [`${name}-${index}`, `x${piece}x`])),
  };
}

/** The labels that carry these annotations. */
export const encodeAnnotations = (annotations: Strings, labels: ReadonlySet<string>): Strings =>
  Object.fromEntries(
    sortedEntries(annotations).flatMap(([key, value]) => [
      ...Object.entries((mayBePlain(key, labels) ? plainLabels(key, value) : undefined) ?? wrappedLabels(key, value)),
      [MARKER_LABEL, "true"] as const,
    ]),
  );
