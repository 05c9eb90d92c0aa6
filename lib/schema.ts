import { X509Certificate } from "node:crypto";
import { z } from "zod";
import { lines } from "./data";
import { toSeconds } from "./duration";
import { messageOf } from "./errors";
import { isCidr, isIpv4 } from "./network";
import { withTraits } from "./schema-walk";
import { hasPassword } from "./url-credentials";
import { readData } from "./written-yaml";

/** Something wrong with a setting. A warning is reported and does not stop the run. */
export interface Problem {
  readonly path: readonly PropertyKey[];
  readonly message: string;
  readonly warning?: boolean;
}

const toPath = (path: string | readonly PropertyKey[]): readonly PropertyKey[] =>
  typeof path === "string" ? path.split(".").filter(Boolean) : path;

export const problemIf = (condition: unknown, path: string | readonly PropertyKey[], message: string): Problem[] =>
  condition ? [{ path: toPath(path), message }] : [];

export const warningIf = (condition: unknown, path: string | readonly PropertyKey[], message: string): Problem[] =>
  condition ? [{ path: toPath(path), message, warning: true }] : [];

export const under = (prefix: string | readonly PropertyKey[], problems: readonly Problem[]): Problem[] =>
  problems.map((problem) => ({ ...problem, path: [...toPath(prefix), ...problem.path] }));

export const text = z.string().min(1, "must not be empty");

export const matching = (pattern: RegExp, what: string): z.ZodString => z.string().regex(pattern, `must be ${what}`);

export const QUOTED_INTEGER = /^\s*-?\d+\s*$/;

export const integer = (min: number, max = 10_000): z.ZodType<number> =>
  z.preprocess(
    (value) => (typeof value === "string" && QUOTED_INTEGER.test(value) ? Number(value) : value),
    z.int().min(min, `must be ${min} or more`).max(max, `must be ${max} or less`),
  );

export const BOOLEANS: Record<string, boolean> = {
  true: true,
  yes: true,
  on: true,
  false: false,
  no: false,
  off: false,
};

export const flag = z.preprocess(
  (value) => (typeof value === "string" ? (BOOLEANS[value.toLowerCase()] ?? value) : value),
  z.boolean(),
);

/** Text that people also write bare. A decimal is not taken, since YAML has already turned 1.10 into 1.1. */
export const scalar = (schema: z.ZodType<string> = z.string()): z.ZodType<string> =>
  z.preprocess((value) => (typeof value === "boolean" || Number.isSafeInteger(value) ? String(value) : value), schema);

export const dnsLabel = (max = 63): z.ZodString =>
  matching(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/, "lower-case letters, digits and '-', with no '-' at either end").max(
    max,
    `must have at most ${max} characters`,
  );

const DOMAIN = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*";
const LABEL_TEXT = "[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
export const LABEL_VALUE = new RegExp(`^(?:${LABEL_TEXT})?$`);

export const dnsName = matching(new RegExp(`^(?=.{1,253}$)${DOMAIN}$`), "a lower-case DNS name or an IPv4 address");

export const metadataKey = matching(
  new RegExp(`^(?:(?=[^/]{1,253}/)${DOMAIN}/)?${LABEL_TEXT}$`),
  "an optional DNS name and '/', then at most 63 letters, digits, '-', '_' or '.' that start and end with a letter or digit",
);

export const labelValue = scalar(
  matching(LABEL_VALUE, "at most 63 letters, digits, '-', '_' or '.' that start and end with a letter or digit"),
);

export const labels = z.record(metadataKey, labelValue);

export const ipv4 = z.string().refine(isIpv4, "must be an IPv4 address, such as 192.168.10.5");

export const cidr = z.string().refine(isCidr, "must be an IPv4 network with no host bits, such as 10.1.0.0/16");

export const NO_PASSWORD = "must not hold a password; name an entry of coppice:secrets instead";

/** A password in a well-formed URL is refused by a check across the settings, so that stored ones still parse. */
export const url = (...schemes: string[]): z.ZodString =>
  withTraits(
    z
      .string()
      .trim()
      .refine(
        (value) =>
          schemes.some((scheme) => value.startsWith(`${scheme}://`)) && !/\s/.test(value) && URL.canParse(value),
        {
          error: ({ input }) =>
            hasPassword(String(input))
              ? NO_PASSWORD
              : `must be a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(" or ")}`,
        },
      ),
    { isUrl: true },
  );

/** Text in which "" is a value. */
export const mayBeEmpty = <T extends z.ZodType>(schema: T): T => withTraits(schema, { mayBeEmpty: true });

/** A duration such as `1h30m`, as a number of seconds. */
export const duration = matching(/^(\d+[hms])+$/, "a duration such as 90s, 10m or 1h30m").transform(toSeconds);

/** Frozen, which tells it from a user's own map with the key `secret`, and keeps a merge from taking it apart. */
export const secretRef = z
  .strictObject({ secret: text }, { error: "must be {secret: NAME}, naming an entry of coppice:secrets" })
  .transform((ref) => Object.freeze(ref))
  .meta({ secretRef: true });
export type SecretRef = z.output<typeof secretRef>;

/** Marks a value that may be given as `{file: PATH}`. The file's text is put in its place before parsing. */
export const orFile = <T extends z.ZodType>(schema: T): T => schema.meta({ orFile: true });

/** Settings that may come from a YAML file. Its scalars stay text, for the schema to convert. */
export const dataOrFile = <T extends z.ZodType>(schema: T): z.ZodType<z.output<T>> =>
  orFile(
    z.preprocess((value, context) => {
      try {
        return typeof value === "string" ? (readData("text", value, "it") ?? {}) : value;
      } catch (error) {
        context.addIssue(messageOf(error));
        return z.NEVER;
      }
    }, schema),
  );

/** The certificates of a PEM bundle, without the text around them. */
export const certificates = orFile(
  z.string().transform((bundle, context) => {
    const blocks = [...bundle.matchAll(/-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----/g)];
    try {
      if (bundle.includes("PRIVATE KEY-----")) throw new Error("it holds a private key");
      if (blocks.length === 0) throw new Error("it has no BEGIN CERTIFICATE block");
      if (blocks.length !== bundle.split("-----BEGIN CERTIFICATE").length - 1) throw new Error("one is cut short");
      return lines(
        ...blocks.map(([, body = ""]) => new X509Certificate(Buffer.from(body, "base64")).toString().trim()),
      );
    } catch (error) {
      context.addIssue(`must be PEM certificates, but ${messageOf(error)}`);
      return z.NEVER;
    }
  }),
);

/** A refinement for objects in which exactly one of some keys must be set. */
export const exactlyOne = (...keys: string[]): [(value: object) => boolean, string] => [
  (value) => Object.entries(value).filter(([key, item]) => keys.includes(key) && item !== undefined).length === 1,
  `needs exactly one of ${keys.join(", ")}`,
];
