// The site's daemon: a stand-in for each server's Redfish BMC, and an image server.
import type { IncomingMessage } from "node:http";
import https from "node:https";
import path from "node:path";
import { json } from "node:stream/consumers";
import { type Data, dig, sha256 } from "../../lib/data";
import { messageOf } from "../../lib/errors";
import { log } from "../../lib/progress";
import { basicAuth } from "../../lib/site";
import { GATEWAY } from "../paths";
import { agentTask, runAgent } from "./agent";
import { isOn, powerOff, powerOn } from "./servers";
import { BMC_LOGIN, PORT, SERVER_IMAGE, tlsPair } from "./site";

type Answer = [status: number, body: Data | string];

const SYSTEM = /^(\/redfish\/v1\/Systems\/([0-9a-f]{12}))(.*?)\/?$/;
const IMAGE = `Whatever its image, a server runs ${SERVER_IMAGE}.\n`;

const queues = new Map<string, Promise<unknown>>();

/** A server does one thing at a time. */
function inTurn<T>(id: string, work: () => Promise<T>): Promise<T> {
  const result = (queues.get(id) ?? Promise.resolve()).then(work, work);
  queues.set(id, result);
  return result;
}

async function redfish(request: IncomingMessage): Promise<Answer> {
  if (request.headers.authorization !== basicAuth(BMC_LOGIN)) return [401, "wrong user or password"];
  const [, system, id, action] = SYSTEM.exec(request.url ?? "") ?? [];
  if (id === undefined) return [404, "no such system"];
  switch (`${request.method ?? ""} ${action ?? ""}`) {
    case "GET ": {
      const type = "#ComputerSystem.v1_13_0.ComputerSystem";
      return [200, { "@odata.id": system, "@odata.type": type, Id: id, PowerState: isOn(id) ? "On" : "Off" }];
    }
    case "POST /Actions/ComputerSystem.Reset": {
      const change = dig(await json(request), "ResetType") === "On" ? powerOn : powerOff;
      await inTurn(id, () => change(id));
      return [200, {}];
    }
    case "POST /Actions/Oem/Lab.RunAgent": {
      const task = agentTask.parse(await json(request));
      return [200, await inTurn(id, () => runAgent(id, task))];
    }
    default:
      return [404, "no such action"];
  }
}

async function answer(request: IncomingMessage): Promise<Answer> {
  const { dir, ext, name } = path.parse(request.url ?? "");
  if (dir !== "/images") return redfish(request);
  return [200, ext === ".sha256sum" ? `${sha256(IMAGE)}  ${name}\n` : IMAGE];
}

https
  .createServer(tlsPair(), (request, response) => {
    void answer(request)
      .catch((error: unknown): Answer => [500, messageOf(error)])
      .then(([status, body]) => {
        const [type, text] =
          typeof body === "string" ? ["text/plain", body] : ["application/json", JSON.stringify(body)];
        if (status !== 200) log(`${new Date().toISOString()} ${request.url ?? ""}: ${text}`);
        response.writeHead(status, { "content-type": type }).end(text);
      });
  })
  .listen(PORT, GATEWAY);
