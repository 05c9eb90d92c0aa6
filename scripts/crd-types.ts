// `npm run types`. Beside each crds.json, which lists kinds by release and API version, it writes their types.
// With --check it writes nothing, and fails if a file would change.
import fs from "node:fs";
import path from "node:path";
import { compile, type JSONSchema } from "json-schema-to-typescript";
import { z } from "zod";
import { RELEASES } from "../components/cluster/releases";
import { upstreamFolder } from "../lab/paths";
import { type OpenApi, servedSchemas } from "../lib/crd-schemas";
import { isData, lines, mapValues, pick } from "../lib/data";
import { messageOf, required } from "../lib/errors";
import { PACKAGE_ROOT, writeTree } from "../lib/files";
import { upstreamFrom } from "../lib/upstream";

const LIST = "crds.json";
const OUTPUT = "crds.generated.ts";

const listSchema = z.record(z.string(), z.record(z.string(), z.array(z.string())));
const upstream = upstreamFrom({ mirror: upstreamFolder(), proxy: {} }, RELEASES);

/** Keeps what a type can say. Limits, patterns and rules are left to the check of the rendered objects. */
function shapeOf(schema: OpenApi): JSONSchema {
  const { type, items, properties, additionalProperties: others, required: needed = [] } = schema;
  const isOpen = schema["x-kubernetes-preserve-unknown-fields"] === true;
  if (schema["x-kubernetes-int-or-string"]) return { type: ["number", "string"] };
  if (schema.enum) return { enum: schema.enum };
  if (items) return { type: "array", items: shapeOf(items) };
  if (properties)
    return {
      type: "object",
      properties: mapValues(properties, shapeOf),
      required: needed.filter((key) => properties[key]?.default === undefined),
      additionalProperties: isOpen,
    };
  if (isData(others)) return { type: "object", additionalProperties: shapeOf(others) };
  if (type === "object") return { tsType: `Record<string, ${isOpen ? "unknown" : "never"}>` };
  return type === undefined ? { tsType: "unknown" } : { type };
}

async function typeOf(release: string, apiVersion: string, kind: string): Promise<string> {
  const served = servedSchemas(await upstream(release, (objects) => objects), { apiVersion, kind });
  const schema = required(served?.get(path.basename(apiVersion)), `The CRD of ${apiVersion} ${kind} in ${release}`);
  const body = pick(schema.properties ?? {}, (key) => !["apiVersion", "kind", "metadata"].includes(key));
  const shape = shapeOf({
    properties: { apiVersion: { enum: [apiVersion] }, ...body },
    required: ["apiVersion", ...(schema.required ?? []).filter((key) => key in body)],
  });
  const type = await compile(shape, "Kind", { bannerComment: "", style: { printWidth: 120, bracketSpacing: true } });
  // The library would respell a name such as CK8sControlPlane.
  return type.replace("interface Kind", `interface ${kind}`);
}

async function typesFor(folder: string): Promise<string> {
  const list = listSchema.parse(JSON.parse(fs.readFileSync(path.join(PACKAGE_ROOT, folder, LIST), "utf8")));
  const wanted = Object.entries(list).flatMap(([release, versions]) =>
    Object.entries(versions).flatMap(([apiVersion, kinds]) => kinds.map((kind) => ({ release, apiVersion, kind }))),
  );
  const header = lines(
    `// Written by \`npm run types\` from the pinned CRDs of the kinds in ${LIST}. Do not edit.`,
    `import type {} from "${path.posix.relative(folder, "lib/kinds")}";`,
    "",
    `declare module "${path.posix.relative(folder, "lib/kinds")}" {`,
    "  interface Kinds {",
    ...wanted.map(({ kind }) => `    ${kind}: ${kind};`),
    "  }",
    "}",
  );
  const types = await Promise.all(wanted.map(({ release, apiVersion, kind }) => typeOf(release, apiVersion, kind)));
  return [header, ...types].join("\n");
}

async function main(): Promise<void> {
  const folders = fs
    .readdirSync(path.join(PACKAGE_ROOT, "components"), { recursive: true, encoding: "utf8" })
    .filter((file) => path.basename(file) === LIST)
    .map((file) => path.join("components", path.dirname(file)));
  const stale: Record<string, string> = {};
  for (const folder of folders) {
    const [file, types] = [path.join(folder, OUTPUT), await typesFor(folder)];
    const at = path.join(PACKAGE_ROOT, file);
    if (!fs.existsSync(at) || fs.readFileSync(at, "utf8") !== types) stale[file] = types;
  }
  if (!process.argv.includes("--check")) writeTree(PACKAGE_ROOT, stale);
  else if (Object.keys(stale).length > 0)
    throw new Error(`These differ from the pinned CRDs: ${Object.keys(stale).join(", ")}. Run npm run types.`);
}

main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
