// The "Bootstrap & Pivot" procedure of Cluster API's book, one command after another, as a careful person would run it.
import path from "node:path";
import { kindConfig } from "../../components/bootstrap-cluster/objects";
import { clusterObjects } from "../../components/cluster/objects";
import { releaseNamed, RELEASES } from "../../components/cluster/releases";
import type { Stack } from "../../components/model/stack";
import { required } from "../../lib/errors";
import { privateFile, scratchFolder, writeTree } from "../../lib/files";
import { run } from "../../lib/process";
import type { ReleaseName } from "../../lib/releases";
import { placeholders } from "../../lib/secrets";
import { artifactsOf } from "../../lib/upstream";
import { toYamlStream } from "../../lib/yaml";
import { upstreamFolder } from "../paths";
import { logged, seconds } from "./measure";

export const KIND_NAME = "bench-by-hand";

const PROVIDERS = {
  "--core": "cluster-api",
  "--bootstrap": "bootstrap-kubeadm",
  "--control-plane": "control-plane-kubeadm",
  "--infrastructure": "infrastructure-docker",
} as const;

const fileOf = (release: ReleaseName): string =>
  path.resolve(required(upstreamFolder(), "COPPICE_UPSTREAM"), artifactsOf(release, RELEASES)[0]?.path ?? "");

/** clusterctl reads the same upstream files as Coppice, as a local repository. */
function clusterctlInit(): string[] {
  const providers = Object.entries(PROVIDERS).map(([flag, release]) => {
    const [name, type] = required(releaseNamed(release).provider, release);
    return { flag, name, type, url: fileOf(release), version: releaseNamed(release).version };
  });
  const config = {
    providers,
    "cert-manager": { url: fileOf("cert-manager"), version: releaseNamed("cert-manager").version },
  };
  return [
    ...["clusterctl", "init", "--wait-providers", "--config", privateFile("clusterctl.yaml", JSON.stringify(config))],
    ...providers.flatMap(({ flag, name, version }) => [flag, `${name}:${version}`]),
  ];
}

/** Writes every file that the procedure needs, so that only its commands are timed. They build the stack's own cluster. */
export async function byHand(stack: Stack): Promise<Record<"up" | "destroy", () => Promise<void>>> {
  const { name } = stack.management;
  const folder = scratchFolder();
  const { config, files } = kindConfig(stack, folder, placeholders);
  const objects = toYamlStream(await clusterObjects(stack.management, placeholders));
  writeTree(folder, { ...files, "kind.yaml": JSON.stringify(config), "cluster.yaml": objects });
  const init = clusterctlInit();

  const on = (side: "kind" | "target", what: string, ...command: string[]): Promise<number> =>
    seconds(`  ${what}`, () =>
      logged(command, { cwd: folder, env: { KUBECONFIG: path.join(folder, side), XDG_CONFIG_HOME: folder } }),
    );
  const inNamespace = ["--namespace", name];
  const available = [
    "kubectl",
    "wait",
    `cluster/${name}`,
    ...inNamespace,
    "--for=condition=Available",
    "--timeout=15m",
  ];
  const startKind = async (): Promise<void> => {
    await on("kind", "kind create", "kind", "create", "cluster", "--name", KIND_NAME, "--config", "kind.yaml");
    await on("kind", "clusterctl init", ...init);
  };
  const deleteKind = (): Promise<number> => on("kind", "kind delete", "kind", "delete", "cluster", "--name", KIND_NAME);

  return {
    async up() {
      await startKind();
      await on("kind", "apply", "kubectl", "apply", "--filename", "cluster.yaml");
      await on("kind", "wait", ...available);
      const get = ["get", "kubeconfig", name, ...inNamespace, "--kubeconfig", path.join(folder, "kind")];
      await run("clusterctl", get, { outputFile: path.join(folder, "target") });
      await on("target", "clusterctl init on the target", ...init);
      await on("kind", "move", "clusterctl", "move", ...inNamespace, "--to-kubeconfig", "target");
      await on("target", "wait for Available", ...available);
      await deleteKind();
    },
    async destroy() {
      await startKind();
      await on("target", "move back", "clusterctl", "move", ...inNamespace, "--to-kubeconfig", "kind");
      await on("kind", "delete", "kubectl", "delete", `cluster/${name}`, ...inNamespace, "--timeout=15m");
      await deleteKind();
    },
  };
}
