import fs from "node:fs";
import path from "node:path";
import { lines } from "../lib/data";
import { scratchFolder } from "../lib/files";
import { run } from "../lib/process";
import { docker, startEngine } from "./engine";
import { labPath } from "./paths";
import type { Task } from "./tasks";

export interface Image {
  /** An official name is pushed to the registry under its own path, so upstream's manifests run unchanged. */
  readonly name: string;
  readonly from?: string;
  /** The files to add, by their path in the image. */
  readonly files: Record<string, string>;
  readonly entrypoint?: string[];
  readonly user?: number;
  readonly instructions?: string[];
  readonly stopSignal?: string;
  /** Keeps only `files`, these paths, the public authorities, and the libraries that any of them loads. */
  readonly only?: string[];
}

/** The lab is short of cores and not of memory, so Go collects garbage less often. */
const ENVIRONMENT = "ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin GOGC=300";

const isOfficial = (name: string): boolean => !name.startsWith("lab/");

/** conda-forge's programs need the loader although they load no library. */
const ALWAYS_KEPT = ["/etc/ssl/certs/ca-certificates.crt", "/etc/passwd", "/etc/group", "/lib64/ld-linux-x86-64.so.2"];

/** An image that holds more than its original would hide that Coppice relies on something which users lack. */
function trimmedTo(paths: readonly string[]): string[] {
  const kept = [...paths, ...ALWAYS_KEPT].join(" ");
  const libraries = `$(find -L ${kept} -type f -exec ldd {} + 2>/dev/null | grep -o '/[^ ]* (0x' | cut -d' ' -f1 | sort -u)`;
  return [
    `RUN mkdir -p /kept/run && mkdir -m 1777 /kept/tmp && for file in ${libraries}; do cp --parents $file /kept; done && cp -Rn --parents -H ${kept} /kept`,
    "FROM scratch",
    "COPY --from=0 /kept/ /",
    ENVIRONMENT,
  ];
}

async function build({
  name,
  from = "scratch",
  files,
  entrypoint = [],
  user = 65532,
  instructions = [],
  only,
  stopSignal,
}: Image): Promise<void> {
  const context = scratchFolder();
  fs.mkdirSync(path.join(context, "root"));
  for (const [target, source] of Object.entries(files))
    fs.cpSync(source, path.join(context, "root", target), { recursive: true, dereference: true });
  const dockerfile = [
    `FROM ${from}`,
    "COPY root/ /",
    ENVIRONMENT,
    ...instructions,
    ...(only ? trimmedTo([...only, ...Object.keys(files).map((file) => `/${file}`)]) : []),
    ...(stopSignal ? [`STOPSIGNAL ${stopSignal}`] : []),
    `ENTRYPOINT ${JSON.stringify(entrypoint)}`,
    "CMD []",
    `USER ${user}`,
  ];
  fs.writeFileSync(path.join(context, "Dockerfile"), lines(...dockerfile));
  const tag = isOfficial(name) ? name.replace(/^[^/]+/, "localhost:5000") : name;
  await docker(["build", "--quiet", "--tag", tag, context]);
  if (isOfficial(name)) await docker(["push", "--quiet", tag]);
  fs.rmSync(context, { recursive: true });
}

/** `sources` are the tasks that make the images' files, so that an image is rebuilt when they change. */
export const imagesTask = (name: string, sources: readonly Task[], images: readonly Image[]): Task => ({
  name: `Images for ${name}`,
  minutes: 0.1 * images.length,
  // The checkout's own path is no reason to rebuild.
  inputs: [
    ENVIRONMENT,
    sources.map(({ inputs }) => inputs),
    ...(images.some(({ only }) => only) ? [trimmedTo([])] : []),
    images.map((image) => ({ ...image, files: Object.keys(image.files) })),
  ],
  async run() {
    await startEngine();
    for (const image of images) await build(image);
    // What an image was trimmed from.
    await docker(["image", "prune", "--force"]);
  },
});

/** Makes `lab/<name>` from the file system of that name. */
export const importTask = (name: string, root: Task): Task => ({
  name: `Image lab/${name}`,
  minutes: 0.3,
  inputs: root.inputs,
  async run() {
    await startEngine();
    const archive = path.join(scratchFolder(), "root.tar");
    await run("tar", ["-C", labPath(name), "-cf", archive, "."]);
    await docker(["import", archive, `lab/${name}`]);
    fs.rmSync(archive);
  },
});
