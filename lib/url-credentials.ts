// These work on the text: a password with `/`, `#` or `@` in it makes a URL parser see some other host, or none.

const SCHEME = /^\s*[a-z][a-z\d+.-]*:[/\\]+/i;
const PASSWORD_PARAMETER = /[?&;](password|passwd|pwd|pass)=[^&\s]/i;
const TOKEN_PARAMETER = /[?&;][\w-]*(token|secret|signature|sig|api[-_]?key)=[^&\s]/i;
const TOKEN_PREFIX = /^(gh[pousr]_|github_pat_|gl(pat|dt|ptt|cbt|oas)-|ATBB|ATCTT|AKCp|hvs\.)/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

export const hasScheme = (text: string): boolean => SCHEME.test(text);

export function hasPassword(address: string): boolean {
  const whole = address.replace(SCHEME, "");
  const rest = whole
    // An IPv6 address, an image's digest and a port before a path have a colon of their own.
    .replace(/\[[\da-f:.]+\]/gi, "host")
    .replace(/@sha\d+:[\da-f]+\s*$/i, "")
    .replace(/^([^/:]*):\d{1,5}\//, "$1/");
  const at = rest.lastIndexOf("@");
  return (
    (at > 0 && /:|%3a/i.test(rest.slice(0, at))) ||
    // `user:password%40host`, and the `host:port:user:password` of proxy lists.
    /^[^/:]*:[^/]*%40|^[\w.-]{3,}:\d+:[^/:]+:./.test(rest) ||
    // `user:123/abc@example.net`, whose start looks like a host and a port.
    /^[^/:.]*:\d+\/.*@[\w-]+\.[a-z]|^[^/:]*:\d+\/.*@[\w.-]+:\d+\/?$/i.test(whole) ||
    PASSWORD_PARAMETER.test(address)
  );
}

/** What nobody would choose as a name. */
export const isSurelyToken = (user: string): boolean =>
  TOKEN_PREFIX.test(user) || UUID.test(user) || /[\da-f]{20}|[A-Za-z\d]{32}/.test(user);

/** People's and robots' names are made of words, so a long run that is no word is likely to be a token. */
const isToken = (user: string): boolean =>
  isSurelyToken(user) ||
  (user.match(/[A-Za-z\d]{16,}/g) ?? []).some((run) => /\d[A-Za-z].*\d|[a-z][A-Z]{2}.*[a-z][A-Z]{2}/.test(run)) ||
  (user.length >= 20 && (user.match(/\d[A-Za-z]|[a-z][A-Z]/g) ?? []).length >= 4);

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Splits off a token that is given as a URL's user. ssh takes no token there. */
export function tokenIn(address: string): { token: string; rest: string } | undefined {
  const [, scheme = "", user = "", rest = ""] = /^([a-z][a-z\d+]*:\/\/)([^/]+)@(.*)$/is.exec(address.trim()) ?? [];
  return scheme !== "ssh://" && isToken(decoded(user)) && !hasPassword(address)
    ? { token: decoded(user), rest: scheme + rest }
    : undefined;
}

export const hasToken = (address: string): boolean => tokenIn(address) !== undefined || TOKEN_PARAMETER.test(address);

/** What a shell, a template or a reader fills in. */
const VARIABLE = /\$[A-Za-z_]\w*|\$\d\b|\$\([^)]{0,200}\)|\$?\{{1,2}[^}]{0,200}\}{1,2}|<[\w -]{1,80}>/g;

/** Whether any text, such as a command, has a URL with a credential. One that is wholly filled in later is none. */
export const mentionsCredential = (text: string): boolean =>
  text.includes("://") &&
  (text.replace(VARIABLE, "$").match(/:\/\/[^\s"']{1,2000}/g) ?? [])
    .map((rest) => `any${rest.replace(/:\$+(?=[@/]|$)|(?<==)\$+(?=[&;)|`]|$)/g, "")}`)
    .some((address) => hasPassword(address) || hasToken(address));

/** Whether a value may be repeated in a message. */
export const mayHoldCredential = (text: string): boolean =>
  hasPassword(text) ||
  hasToken(hasScheme(text) ? text.replace(SCHEME, "any://") : `any://${text}`) ||
  mentionsCredential(text);

/** A message without the words that may hold a credential. */
export const redacted = (message: string): string =>
  message.replace(/\S+/g, (word) => (/[@?]/.test(word) && mayHoldCredential(word) ? "<hidden>" : word));
