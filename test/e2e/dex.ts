import https from "node:https";
import { text } from "node:stream/consumers";
import { GATEWAY } from "../../lab/paths";
import { selfSigned } from "../../lib/certificates";
import { cached, scratchFolder, writeTree } from "../../lib/files";
import { serve } from "../support/servers";

const PORT = 5556;
const [ISSUER, CLIENT, REDIRECT] = [`https://${GATEWAY}:${PORT}`, "kubernetes", "http://localhost:8000"];

/** A request to a server with a private authority. */
export const ask = (url, ca, { body, ...options } = {}) =>
  new Promise((resolve, reject) =>
    https
      .request(url, { ca, ...options }, async (response) =>
        resolve({ status: response.statusCode, location: response.headers.location, text: await text(response) }),
      )
      .on("error", reject)
      .end(body),
  );

/** Dex, whose one user is in the group `authors`. */
export async function startDex() {
  const pair = JSON.parse(
    await cached("e2e", `dex-${new Date().getFullYear()}`, async () =>
      JSON.stringify(await selfSigned([], [GATEWAY], 400)),
    ),
  );
  const folder = scratchFolder();
  writeTree(folder, { "tls.crt": pair.certificate, "tls.key": pair.key });
  const flags = { issuer: ISSUER, folder, client: CLIENT };
  const { stop } = await serve(
    GATEWAY,
    PORT,
    "dex",
    Object.entries(flags).map(([name, value]) => `-${name}=${value}`),
  );

  /** Goes through the authorization code flow, as a browser would. */
  async function token(scope) {
    const client = { client_id: CLIENT, redirect_uri: REDIRECT };
    let url = new URL(`/auth?${new URLSearchParams({ ...client, response_type: "code", scope })}`, ISSUER);
    while (url.origin === ISSUER) {
      const answer = await ask(url, pair.certificate);
      if (!answer.location) throw new Error(`${url}: ${answer.status} ${answer.text}`);
      url = new URL(answer.location, url);
    }
    const form = {
      ...client,
      grant_type: "authorization_code",
      code: url.searchParams.get("code"),
    };
    const answer = await ask(`${ISSUER}/token`, pair.certificate, {
      method: "POST",
      headers: { "content-type": "application/x-www-form-urlencoded" },
      body: String(new URLSearchParams(form)),
    });
    return JSON.parse(answer.text).id_token;
  }
  return { stop, token, settings: { issuer: ISSUER, clientId: CLIENT, ca: pair.certificate } };
}
