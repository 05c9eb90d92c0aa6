// The "Bootstrap & Pivot" procedure of Cluster API's book, one command after another, as a careful person would run it.
import path from "node:path";
import { bootstrapFlux, kindConfig } from "../../components/bootstrap-cluster/objects";
import { clusterObjects } from "../../components/cluster/objects";
import { releaseNamed, RELEASES } from "../../components/cluster/releases";
import { FLUX_NAMESPACE } from "../../components/flux/components";
import { fluxObjects } from "../../components/flux/objects";
import type { Stack } from "../../components/model/stack";
import { fluxContextOf } from "../../components/platform/objects";
import { outsideOf, upstreamOf } from "../../components/platform/session";
import { required } from "../../lib/errors";
import { PACKAGE_ROOT, privateFile, scratchFolder, writeTree } from "../../lib/files";
import { run } from "../../lib/process";
import { retry } from "../../lib/progress";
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

/** The same Flux that Coppice installs on each side. */
async function fluxFiles(stack: Stack): Promise<Record<string, string>> {
  const upstream = upstreamOf(stack, outsideOf(stack, placeholders, PACKAGE_ROOT));
  return {
    "flux-kind.yaml": toYamlStream(await bootstrapFlux(stack, upstream, placeholders)),
    "flux-target.yaml": toYamlStream(await fluxObjects("in-cluster", fluxContextOf(stack, placeholders), upstream)),
  };
}

export interface Procedure {
  readonly up: (options: { withFlux: boolean }) => Promise<void>;
  readonly destroy: () => Promise<void>;
}

/** Writes every file that the procedure needs, so that only its commands are timed. They build the stack's own cluster. */
export async function byHand(stack: Stack): Promise<Procedure> {
  const { name } = stack.management;
  const folder = scratchFolder();
  const { config, files } = kindConfig(stack, folder, placeholders);
  const objects = toYamlStream(await clusterObjects(stack.management, placeholders));
  writeTree(folder, {
    ...files,
    ...(await fluxFiles(stack)),
    "kind.yaml": JSON.stringify(config),
    "cluster.yaml": objects,
  });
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

  const applyFlux = (side: "kind" | "target"): Promise<number> =>
    on(side, "apply Flux", "kubectl", "apply", "--server-side", "--filename", `flux-${side}.yaml`);
  const fluxRuns = [
    "kubectl",
    "wait",
    "deployments",
    "--all",
    "--namespace",
    FLUX_NAMESPACE,
    "--for=condition=Available",
    "--timeout=5m",
  ];
  // clusterctl waits for the providers' Deployments, which are Available before their webhooks answer.
  const onceAnswered = (action: () => Promise<unknown>): Promise<unknown> =>
    retry("the providers' webhooks", { seconds: 120 }, action);

  return {
    // Coppice too installs Flux in kind while the first machine boots, and waits only for the target's.
    async up({ withFlux }) {
      await startKind();
      await onceAnswered(() => on("kind", "apply", "kubectl", "apply", "--filename", "cluster.yaml"));
      if (withFlux) await applyFlux("kind");
      await on("kind", "wait", ...available);
      const get = ["get", "kubeconfig", name, ...inNamespace, "--kubeconfig", path.join(folder, "kind")];
      await run("clusterctl", get, { outputFile: path.join(folder, "target") });
      if (withFlux) await applyFlux("target");
      await on("target", "clusterctl init on the target", ...init);
      if (withFlux) await on("target", "wait for Flux", ...fluxRuns);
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
