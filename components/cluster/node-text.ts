import { base64 } from "../../lib/data";

/**
 * Makes text arrive on a node as written. cloud-init renders all user data as a Jinja template, so each brace that
 * would open a Jinja construct is wrapped. CAPD has no Jinja, and would keep the wrapping.
 */
export const literal = (text: string, jinja: boolean): string =>
  jinja ? text.replace(/\{(?=[{%#])/g, "{%raw%}{{%endraw%}") : text;

/** Text that survives Jinja and the YAML block that the providers paste it into. */
const SURVIVES = /^[!-~](?:[\n\t -~]*[!-~])?\n$/;

/** A file's content for cloud-init: readable where that is exact, and base64 otherwise. */
export const fileContent = (content: string): { content: string; encoding?: "base64" } =>
  SURVIVES.test(content) && !/\{[{%#]/.test(content)
    ? { content }
    : { content: base64(content) || "\n", encoding: "base64" };

export const shellWord = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
