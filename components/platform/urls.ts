import { type Data, isData, mapValues, pick } from "../../lib/data";
import type { Strings } from "../../lib/objects";
import { NO_PASSWORD, type Problem, problemIf, warningIf } from "../../lib/schema";
import { childOf, holdsFreeForm, type Place, rewrite, traitsOf, walk } from "../../lib/schema-walk";
import {
  hasPassword,
  hasScheme,
  hasToken,
  isSurelyToken,
  mentionsCredential,
  tokenIn,
} from "../../lib/url-credentials";
import { DEFAULTS_KEY } from "../model/settings/stack";
import type { Stack } from "../model/stack";
import { pathText } from "./issues";
import { stackSettings, writtenSettings } from "./settings";

/** Starts the name of a secret that was taken out of a URL. */
const FROM_URL = "in ";

/**
 * Moves each token that is given as a URL's user into a secret of its own, as if the stack had been written so. It
 * takes each cluster with its defaults merged in, or a token could be inherited by a URL of another host.
 */
export function liftTokens(merged: Data): { config: Data; warnings: Problem[] } {
  const tokens: Strings = {};
  const warnings: Problem[] = [];
  const lift = ({ value, schema, path }: Place): unknown => {
    if (!isData(value) || holdsFreeForm(schema)) return value;
    const changes = Object.entries(value).flatMap(([key, address]): [string, unknown][] => {
      const place = typeof address === "string" && traitsOf(childOf(schema, key)).tokenGoesTo;
      const found = place && tokenIn(address);
      // Moving a user out of what the nodes get replaces machines, which a guess does not justify.
      if (!found || (place.reachesNodes && !isSurelyToken(found.token))) return [];
      const { key: target = key } = place;
      const secret = FROM_URL + pathText([...path, key]);
      const effect = place.reachesNodes ? ". Machines that were made with it in the open are replaced" : "";
      const advice = `put it in coppice:secrets, and name that in ${target}${effect}`;
      warnings.push(
        ...warningIf(true, [...path, key], `has a token as its user, which this file shows to every reader; ${advice}`),
      );
      if (target !== key && (isData(value[target]) || isData(value.token))) return [[key, found.rest]];
      tokens[secret] = place.value(found.token, address.trim());
      return [
        [key, found.rest],
        [target, { secret }],
      ];
    });
    return changes.length > 0 ? { ...value, ...Object.fromEntries(changes) } : value;
  };
  const config = rewrite(stackSettings, merged, lift) as Data;
  const { secrets = {} } = config;
  return { config: isData(secrets) ? { ...config, secrets: { ...secrets, ...tokens } } : config, warnings };
}

/** The secrets that `liftTokens` made. */
export const tokensOf = ({ settings }: Stack): Strings =>
  mapValues(
    pick(settings.secrets, (name) => name.startsWith(FROM_URL)),
    (token) => token as string,
  );

const isUrlSetting = ({ value, schema }: Place): boolean => {
  const { isUrl, orFile } = traitsOf(schema);
  return (
    typeof value === "string" && !holdsFreeForm(schema) && (isUrl ?? (!orFile && hasScheme(value) && !/\s/.test(value)))
  );
};

/** Refuses a password in any setting that is a URL, and warns of a token that no Secret can carry. */
export function checkUrls(settings: Data): Problem[] {
  const problems: Problem[] = [];
  walk(writtenSettings, settings, (place) => {
    const { value, schema, path } = place;
    if (typeof value === "string" && isUrlSetting(place))
      problems.push(
        ...problemIf(hasPassword(value), path, NO_PASSWORD),
        ...warningIf(
          hasToken(value) && path[0] !== DEFAULTS_KEY,
          path,
          traitsOf(schema).tokenGoesTo && tokenIn(value)
            ? "has a user that may be a token, which render and previews show; if it is one, name it as a secret, which replaces the machines"
            : "has a token that no Secret can carry, so render, plan and previews show it; use a URL without one",
        ),
      );
    return path[0] !== "secrets" && !holdsFreeForm(schema);
  });
  return problems;
}

/** Warns of credentials in URLs within commands, files, values and patches, whose text Coppice does not change. */
export function checkFreeText(config: Data): Problem[] {
  const problems: Problem[] = [];
  walk(writtenSettings, config, (place) => {
    const { value, path } = place;
    problems.push(
      ...warningIf(
        typeof value === "string" && !isUrlSetting(place) && mentionsCredential(value),
        path,
        "has a URL with a credential, which render, plan and previews show; use secretValues, or a file's contentFrom",
      ),
    );
    return path[0] !== "secrets";
  });
  return problems;
}
