import fs from "node:fs";
import path from "node:path";
import { type Artifact, obtain, type Outside } from "../lib/download";
import { privateFile } from "../lib/files";
import { type Platform, thisPlatform } from "../lib/tools";
import { pulumi, pulumiHome } from "./pulumi";

/** The versions of the SDKs in package.json. */
export const PLUGINS = { kubernetes: "4.25.0", command: "1.2.1" };

export function pluginArtifact(name: keyof typeof PLUGINS, { os, arch }: Platform): Artifact {
  const version = PLUGINS[name];
  const release = `https://github.com/pulumi/pulumi-${name}/releases/download/v${version}`;
  const asset = `pulumi-resource-${name}-v${version}-${os}-${arch}.tar.gz`;
  return {
    path: `plugins/${asset}`,
    url: `${release}/${asset}`,
    checksums: `${release}/pulumi-${name}_${version}_checksums.txt`,
  };
}

export const pluginNames = Object.keys(PLUGINS) as (keyof typeof PLUGINS)[];

/** Pulumi downloads its plugins by itself, but knows nothing of a mirror. */
export async function installPlugins(root: string, outside: Outside): Promise<void> {
  for (const name of pluginNames) {
    if (outside.isPartial || fs.existsSync(path.join(pulumiHome(), "plugins", `resource-${name}-v${PLUGINS[name]}`)))
      continue;
    const archive = await obtain(pluginArtifact(name, thisPlatform()), outside);
    await pulumi(
      root,
      "plugin",
      "install",
      "resource",
      name,
      PLUGINS[name],
      "--file",
      privateFile("plugin.tar.gz", archive),
    );
  }
}
