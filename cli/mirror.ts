import fs from "node:fs";
import path from "node:path";
import { RELEASES } from "../components/cluster/releases";
import { downloadsOf } from "../components/platform/downloads";
import { userPath } from "../components/platform/project";
import { outsideOf } from "../components/platform/session";
import { count, lines, sha256 } from "../lib/data";
import { type Artifact, MIRROR_CHECKSUMS, obtain } from "../lib/download";
import { CoppiceError, messageOf } from "../lib/errors";
import { writeAtomically, writeTree } from "../lib/files";
import { revealFrom } from "../lib/secrets";
import { type Platform, thisPlatform, toolArtifact, type ToolName, TOOLS } from "../lib/tools";
import { artifactsOf, upstreamFrom } from "../lib/upstream";
import { pluginArtifact, pluginNames } from "./plugins";
import { openTarget, secretsFor } from "./target";

function platformNamed(name: string): Platform {
  const [, os, arch] = /^(linux|darwin)\/(amd64|arm64)$/.exec(name) ?? [];
  if (os === undefined || arch === undefined)
    throw new CoppiceError(`--platform: must be linux or darwin, then /amd64 or /arm64, found ${name}`);
  return { os, arch };
}

const programsFor = (platform: Platform): Artifact[] => [
  ...(Object.keys(TOOLS) as ToolName[]).map((name) => toolArtifact(name, platform)),
  ...pluginNames.map((name) => pluginArtifact(name, platform)),
];

/** Adds to a list that another stack may have written, so that several can share one mirror. */
function mergedList(file: string, items: readonly string[], keyOf = (line: string): string => line): string {
  const existing = fs.existsSync(file) ? fs.readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
  return lines(
    ...[...new Map([...existing, ...items].map((line) => [keyOf(line), line]))].sort().map(([, line]) => line),
  );
}

export async function mirror(
  argument: string,
  dir: string,
  options: { platform?: string[]; tools: boolean },
): Promise<void> {
  const target = openTarget(argument);
  const { stack, root } = target;
  const folder = userPath(dir);
  const platforms = options.platform?.map(platformNamed) ?? [thisPlatform()];
  // The stack's own mirror is what is being filled, so it is no source.
  const connected = { ...stack, settings: { ...stack.settings, mirror: undefined } };
  const outside = outsideOf(connected, revealFrom(await secretsFor(target, stack.settings.proxies)), root);
  const { releases, images, other } = await downloadsOf(stack, upstreamFrom(outside, RELEASES));

  const sums: string[] = [];
  const failures: string[] = [];
  for (const artifact of [
    ...releases.flatMap((name) => artifactsOf(name, RELEASES)),
    ...(options.tools ? platforms.flatMap(programsFor) : []),
  ]) {
    const content = await obtain(artifact, outside).catch((error: unknown) => void failures.push(messageOf(error)));
    if (!content) continue;
    writeAtomically(path.join(folder, artifact.path), content);
    sums.push(`${sha256(content)}  ${artifact.path}`);
  }
  writeTree(folder, {
    [MIRROR_CHECKSUMS]: mergedList(path.join(folder, MIRROR_CHECKSUMS), sums, (line) => line.slice(66)),
    "images.txt": mergedList(path.join(folder, "images.txt"), images),
    "other-downloads.txt": mergedList(path.join(folder, "other-downloads.txt"), other),
  });
  console.log(
    `${folder} has ${count(sums.length, "file")}. Copy the ${count(images.length, "image")} in images.txt, and see other-downloads.txt.`,
  );
  if (failures.length > 0)
    throw new CoppiceError(
      `The mirror is incomplete. Run this again, or add --no-tools if the site has its own.\n${failures.join("\n")}`,
    );
}
