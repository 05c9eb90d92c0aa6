import { base64 } from "../../lib/data";

/**
 * Makes text arrive on a node as written. cloud-init renders all user data as a Jinja template, so each brace that
 * would open a Jinja construct is wrapped. CAPD has no Jinja, and would keep the wrapping.
 */
export const literal = (text: string, jinja: boolean): string =>
  jinja ? text.replace(/\{(?=[{%#])/g, "{%raw%}{{%endraw%}") : text;

export const withoutLiteral = (text: string, jinja: boolean): string =>
  jinja ? text.replaceAll("{%raw%}{{%endraw%}", "{") : text;

/** CAPD reads user data line by line, and fails on a line of 64 KiB. */
const CAPD_LINE = 65_000;

/** base64, in lines where one would be too long for CAPD. */
export function encoded(content: string, jinja: boolean): string {
  const text = base64(content);
  return jinja || text.length <= CAPD_LINE ? text : text.replace(/.{76}/g, "$&\n");
}

/** Text that survives Jinja and the YAML block that the providers paste it into. */
const SURVIVES = /^[!-~](?:[\n\t -~]*[!-~])?\n$/;

/** A file's content for cloud-init: readable where that is exact, and base64 otherwise. */
export const fileContent = (content: string, jinja: boolean): { content: string; encoding?: "base64" } =>
  SURVIVES.test(content) &&
  !/\{[{%#]/.test(content) &&
  (jinja || content.length <= CAPD_LINE || content.split("\n").every(({ length }) => length <= CAPD_LINE))
    ? { content }
    : { content: encoded(content, jinja) || "\n", encoding: "base64" };

export const shellWord = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;
