// A bootstrap cluster that outlives its stack, as `bootstrap.kubeconfig` names one.
import fs from "node:fs";
import path from "node:path";
import { kindConfig } from "../../components/bootstrap-cluster/objects";
import { parseStack } from "../../components/platform/parse";
import { forLab } from "../../lab/site";
import { scratchFolder, writeTree } from "../../lib/files";
import { openKube } from "../../lib/kube";
import { run } from "../../lib/process";
import { placeholders } from "../../lib/secrets";

const NAME = "durable";
const folder = scratchFolder();

export const durableKubeconfig = path.join(folder, "kubeconfig");

const kind = (verb, ...args) =>
  run("kind", [verb, "cluster", "--name", NAME, "--kubeconfig", durableKubeconfig, ...args]);

export const deleteDurable = () => kind("delete");

export async function createDurable(stack) {
  await deleteDurable();
  const { config, files } = kindConfig(parseStack(forLab(stack.base)).stack, folder, placeholders);
  writeTree(folder, { ...files, "kind.yaml": JSON.stringify(config) });
  await kind("create", "--config", path.join(folder, "kind.yaml"));
  return openKube(NAME, fs.readFileSync(durableKubeconfig, "utf8"));
}
