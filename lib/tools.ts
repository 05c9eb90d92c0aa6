import fs from "node:fs";
import path from "node:path";
import { type Artifact, obtain, type Outside } from "./download";
import { CoppiceError } from "./errors";
import { cachePath, privateFile, writeAtomically } from "./files";
import { attempt, onPath, run } from "./process";
import { log } from "./progress";
import { CLUSTER_API_VERSION, DEFAULT_KUBERNETES } from "./releases";

export interface Platform {
  readonly os: string;
  readonly arch: string;
}

interface Tool {
  readonly version: string;
  readonly versionArgs: readonly string[];
  /** Whether a copy on PATH will do, from its major and minor version. */
  readonly suits: (major: number, minor: number) => boolean;
  /** Programs of the same release that must lie beside it. */
  readonly companions?: readonly string[];
  readonly source: (version: string, platform: Platform) => Pick<Artifact, "url" | "checksums">;
}

const github = (repository: string, version: string, asset: string): string =>
  `https://github.com/${repository}/releases/download/${version}/${asset}`;

const withChecksum = (url: string, suffix: string): ReturnType<Tool["source"]> => ({ url, checksums: url + suffix });

export const TOOLS = {
  pulumi: {
    version: "v3.248.0",
    versionArgs: ["version"],
    suits: (major, minor) => major === 3 && minor >= 248,
    source: (version, { os, arch }) => ({
      url: github("pulumi/pulumi", version, `pulumi-${version}-${os}-${arch === "amd64" ? "x64" : arch}.tar.gz`),
      checksums: github("pulumi/pulumi", version, `pulumi-${version.slice(1)}-checksums.txt`),
    }),
  },
  kind: {
    version: "v0.31.0",
    versionArgs: ["version"],
    suits: (major, minor) => major > 0 || minor >= 31,
    source: (version, { os, arch }) =>
      withChecksum(github("kubernetes-sigs/kind", version, `kind-${os}-${arch}`), ".sha256sum"),
  },
  kubectl: {
    version: DEFAULT_KUBERNETES,
    versionArgs: ["version", "--client"],
    suits: (major, minor) => major === 1 && minor >= 30,
    source: (version, { os, arch }) =>
      withChecksum(`https://dl.k8s.io/release/${version}/bin/${os}/${arch}/kubectl`, ".sha256"),
  },
  clusterctl: {
    version: CLUSTER_API_VERSION,
    versionArgs: ["version", "--output", "short"],
    suits: (major, minor) => CLUSTER_API_VERSION.startsWith(`v${major}.${minor}.`),
    // Cluster API publishes no checksum file, so this is the digest that GitHub records for the asset.
    source: (version, { os, arch }) => ({
      url: github("kubernetes-sigs/cluster-api", version, `clusterctl-${os}-${arch}`),
      checksums: `https://api.github.com/repos/kubernetes-sigs/cluster-api/releases/tags/${version}`,
    }),
  },
  rclone: {
    version: "v1.73.3",
    versionArgs: ["version"],
    suits: (major, minor) => major === 1 && minor >= 65,
    source: (version, { os, arch }) => ({
      url: github("rclone/rclone", version, `rclone-${version}-${os === "darwin" ? "osx" : os}-${arch}.zip`),
      checksums: github("rclone/rclone", version, "SHA256SUMS"),
    }),
  },
  // It also reads the snapshots of 3.5, which cannot read its own.
  etcd: {
    version: "v3.6.5",
    versionArgs: ["--version"],
    suits: (major, minor) => major === 3 && minor >= 6,
    companions: ["etcdctl", "etcdutl"],
    source: (version, { os, arch }) => ({
      url: github("etcd-io/etcd", version, `etcd-${version}-${os}-${arch}.${os === "linux" ? "tar.gz" : "zip"}`),
      checksums: github("etcd-io/etcd", version, "SHA256SUMS"),
    }),
  },
} satisfies Record<string, Tool>;

export type ToolName = keyof typeof TOOLS;

export const CLUSTERCTL_QUIET = { CLUSTERCTL_DISABLE_VERSIONCHECK: "true" };

export function thisPlatform(): Platform {
  const arch = process.arch === "x64" ? "amd64" : process.arch;
  if (["linux", "darwin"].includes(process.platform) && ["amd64", "arm64"].includes(arch))
    return { os: process.platform, arch };
  throw new CoppiceError(
    `Coppice runs on Linux and macOS, on amd64 and arm64; this is ${process.platform} on ${arch}.`,
  );
}

export function toolArtifact(name: ToolName, { os, arch }: Platform): Artifact {
  const { version } = TOOLS[name];
  const { url, checksums } = TOOLS[name].source(version, { os, arch });
  return { path: `tools/${name}/${version}/${os}-${arch}/${path.basename(url)}`, url, checksums };
}

async function suitableOnPath(name: ToolName): Promise<string | undefined> {
  const file = onPath(name);
  const { companions = [] }: Tool = TOOLS[name];
  if (!file || companions.some((other) => !fs.existsSync(path.join(path.dirname(file), other)))) return undefined;
  const env = { ...CLUSTERCTL_QUIET, PULUMI_SKIP_UPDATE_CHECK: "true" };
  const { stdout } = await attempt(file, TOOLS[name].versionArgs, { env, timeoutSeconds: 30 });
  const [, major, minor] = /(\d+)\.(\d+)\.\d+/.exec(stdout) ?? [];
  return TOOLS[name].suits(Number(major), Number(minor)) ? file : undefined;
}

async function install(name: ToolName): Promise<string> {
  const folder = cachePath("tools", `${name}-${TOOLS[name].version}`);
  const program = path.join(folder, name);
  if (fs.existsSync(program)) return program;

  const artifact = toolArtifact(name, thisPlatform());
  const isZip = artifact.url.endsWith(".zip");
  if (isZip && !onPath("unzip"))
    throw new CoppiceError(`${name} comes as a zip file. Install unzip, or ${name} itself.`);
  log(`Downloading ${name} ${TOOLS[name].version}`);
  const content = await obtain(artifact, await source(name)).catch((error: unknown) => {
    const reason = error instanceof CoppiceError ? error.message : "";
    throw new CoppiceError(`No suitable ${name} is on PATH (Coppice uses ${TOOLS[name].version}). ${reason}`, {
      cause: error,
    });
  });
  if (!/\.(tar\.gz|zip)$/.test(artifact.url)) {
    writeAtomically(program, content, 0o755);
    return program;
  }
  const archive = privateFile("archive", content);
  fs.mkdirSync(path.dirname(folder), { recursive: true });
  const unpacked = fs.mkdtempSync(`${folder}.partial-`);
  if (isZip) await run("unzip", ["-qjo", archive, "-d", unpacked]);
  else await run("tar", ["-xzf", archive, "--strip-components=1", "-C", unpacked]);
  try {
    fs.renameSync(unpacked, folder);
  } catch (error) {
    fs.rmSync(unpacked, { recursive: true });
    // Steps run side by side, and another may have been first.
    if (!fs.existsSync(program)) throw error;
  }
  return program;
}

const found = new Map<ToolName, Promise<string>>();
let source: (name: ToolName) => Outside | Promise<Outside> = () => ({ proxy: {} });

/** Sets the mirror, proxy and authority through which this process gets any tool that it lacks. */
export function downloadToolsFrom(outside: typeof source): void {
  source = outside;
}

/** The path of a tool: a suitable one on PATH, or else the pinned version, downloaded once and checked. */
export function tool(name: ToolName): Promise<string> {
  const program = found.get(name) ?? suitableOnPath(name).then((file) => file ?? install(name));
  found.set(name, program);
  return program;
}
