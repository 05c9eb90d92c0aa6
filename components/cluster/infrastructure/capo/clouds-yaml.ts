import { parseDocument } from "yaml";
import { dig, isData } from "../../../../lib/data";
import { CoppiceError } from "../../../../lib/errors";
import { BOOLEANS } from "../../../../lib/schema";

/** One entry of clouds.yaml, with every value as it was typed: a password of digits stays text. */
export interface CloudEntry {
  readonly auth: Readonly<Partial<Record<string, string>>>;
  readonly region_name?: string;
  readonly endpoint_type?: string;
  readonly cacert?: string;
  readonly verify?: string;
}

const read = (text: string): ReturnType<typeof parseDocument> =>
  parseDocument(text, { schema: "failsafe", merge: true, prettyErrors: false });

/** No error quotes the file, which holds a password. */
export function entryOf(text: string, name: string): CloudEntry {
  const document = read(text);
  const [error] = document.errors;
  if (error)
    throw new CoppiceError(`clouds.yaml is not valid YAML, at line ${text.slice(0, error.pos[0]).split("\n").length}`);
  const clouds = dig(document.toJS(), "clouds");
  if (!isData(clouds))
    throw new CoppiceError("the secret must hold the content of clouds.yaml, and it has no map under `clouds`");
  if (!Object.hasOwn(clouds, name))
    throw new CoppiceError(
      `clouds.yaml has no entry ${name}; set capo.cloud to one of ${Object.keys(clouds).join(", ")}`,
    );
  if (!dig(clouds[name], "auth", "auth_url"))
    throw new CoppiceError(`the entry ${name} of clouds.yaml has no auth.auth_url`);
  return clouds[name] as CloudEntry;
}

export const verifiesTls = ({ verify = "" }: Pick<CloudEntry, "verify">): boolean =>
  BOOLEANS[verify.toLowerCase()] ?? true;

/** For rendering, which leaves it to the look at the cloud to say what is wrong with the file. */
const settingsOf = (text: string, name: string): Pick<CloudEntry, "verify" | "cacert"> =>
  dig(read(text).toJS(), "clouds", name) ?? {};

export const skipsTls = (text: string, name: string): boolean => !verifiesTls(settingsOf(text, name));

/** `cacert` is a path on the machine that the file came from. CAPO ignores it, and the cloud controller would stop. */
export function withoutCaPath(text: string, name: string): string {
  if (!settingsOf(text, name).cacert) return text;
  const document = read(text);
  document.setIn(["clouds", name, "cacert"], "");
  return document.toString({ lineWidth: 0 });
}
