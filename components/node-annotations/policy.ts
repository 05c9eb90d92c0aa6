import { type KubeObject, object } from "../../lib/objects";
import {
  DONE_LABEL,
  ESCAPES,
  MARKER_LABEL,
  MAX_PLAIN_PIECES,
  MAX_WRAPPED_PIECES,
  mayBePlain,
  wrappedLabel,
} from "./encoding";

const cel = (value: unknown): string => JSON.stringify(value);
const indexes = (length: number): string => cel(Array.from({ length }, (_, index) => String(index)));

const BASE64 = "^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$";
const TAIL = "[89ab].";
/** Well-formed UTF-8, written in hexadecimal. CEL cannot catch the error that decoding anything else would raise. */
const UTF8 = `^(?:[0-7].|(?:c[2-9a-f]|d.)${TAIL}|(?:e0[ab].|ed[89].|e[1-9a-cef]${TAIL})${TAIL}|(?:f0[9ab].|f[1-3]${TAIL}|f48.)${TAIL}${TAIL})*$`;
/** Stands for an annotation that the node does not carry. It is not base64. */
const ABSENT = cel("!");

const unescape = Object.entries(ESCAPES)
  .map(([symbol, escape]) => `.replace(${cel(escape)}, ${cel(symbol)})`)
  .join("");

/** Each step is a list with one entry for each declared key. They undo encoding.ts. */
const STEPS = {
  labels: "object.metadata.labels",
  pieces: `variables.keys.map(k, k.wrapped in variables.labels
    ? ${indexes(MAX_WRAPPED_PIECES)}.filter(i, (k.wrapped + "-" + i) in variables.labels).map(i, string(variables.labels[k.wrapped + "-" + i]))
    : k.plain == "" ? []
    : k.plain in variables.labels ? [string(variables.labels[k.plain])]
    : ${indexes(MAX_PLAIN_PIECES)}.filter(i, (k.plain + i) in variables.labels).map(i, string(variables.labels[k.plain + i])))`,
  encoded: `variables.keys.transformList(n, k, k.wrapped in variables.labels
    ? (variables.labels[k.wrapped] == string(size(variables.pieces[n])) && variables.pieces[n].all(p, size(p) > 2)
      ? variables.pieces[n].map(p, p.substring(1, size(p) - 1)).join("")${unescape} : ${ABSENT})
    : size(variables.pieces[n]) == 0 ? ${ABSENT} : variables.pieces[n].join("").replace("-x", "="))`,
  annotations: `variables.encoded.transformMapEntry(n, text,
    text.matches(${cel(BASE64)}) && "%x".format([base64.decode(text)]).matches(${cel(UTF8)}),
    {variables.keys[n].name: string(base64.decode(text))})`,
};

/** Decodes the given annotations, and no others, from a Node's labels. */
export function annotationPolicy(keys: readonly string[], labels: ReadonlySet<string>): KubeObject {
  const declared = keys.map((name) => ({
    name,
    plain: mayBePlain(name, labels) ? name : "",
    wrapped: wrappedLabel(name),
  }));
  const patch = `Object{metadata: Object.metadata{labels: ${cel({ [DONE_LABEL]: "kyverno" })}, annotations: variables.annotations}}`;
  return object(
    "policies.kyverno.io/v1",
    "MutatingPolicy",
    { name: "annotate-node-from-label" },
    {
      spec: {
        // Nodes must be able to join while Kyverno is down.
        failurePolicy: "Ignore",
        // `background` means reports, and with it on the policy is not Ready until the reports controller may read nodes.
        evaluation: { admission: { enabled: true }, background: { enabled: false }, mutateExisting: { enabled: true } },
        webhookConfiguration: { timeoutSeconds: 5 },
        matchConstraints: {
          resourceRules: [
            { apiGroups: [""], apiVersions: ["v1"], resources: ["nodes"], operations: ["CREATE", "UPDATE"] },
          ],
          objectSelector: { matchLabels: { [MARKER_LABEL]: "true" } },
        },
        variables: Object.entries({ keys: cel(declared), ...STEPS }).map(([name, expression]) => ({
          name,
          expression,
        })),
        mutations: [{ patchType: "ApplyConfiguration", applyConfiguration: { expression: patch } }],
      },
    },
  );
}
