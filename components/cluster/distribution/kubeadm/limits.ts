import { fingerprint, lines, mapValues, pick, sortedEntries, when } from "../../../../lib/data";
import type { Strings } from "../../../../lib/objects";
import { type Problem, problemIf } from "../../../../lib/schema";
import { type Cluster, type Pool, sourceOf } from "../../../model/cluster";
import type { PoolContext } from "../../../model/distribution";
import type { BootstrapFile, NodeSetup } from "../../../model/node";
import { filesSecretOf } from "../../node-files";
import { fileContent, literal, withoutLiteral } from "../../node-text";

// The kubeadm provider's CRDs limit the length of each text. What is longer takes another way to the node, and what
// fits is left alone, or its machines would be replaced.

const MAX_ARGUMENT = 1024;
const MAX_TEXT = 10_240;
export const ARGUMENTS_SCRIPT = "/etc/coppice/kubelet-args.sed";
export const PATCHES_FOLDER = "/etc/coppice/kubeadm-patches";
export const KUBELET_PATCH = `${PATCHES_FOLDER}/kubeletconfiguration+merge.yaml`;
export const API_SERVER_PATCH = `${PATCHES_FOLDER}/kube-apiserver+json.json`;

/** The API server counts code points. */
const exceeds = (text: string, limit: number): boolean =>
  text.length > limit && (text.length > 2 * limit || Array.from(text).length > limit);

export const isLongArgument = (value: string): boolean => exceeds(value, MAX_ARGUMENT);

const standInFor = (text: string): string => `coppice-long-${fingerprint(text)}`;

const fileOf = (path: string, content: string, jinja: boolean): BootstrapFile => ({
  path,
  permissions: "0600",
  ...fileContent(content, jinja),
});

/** A long kubelet argument gets a stand-in, which a command replaces in kubeadm's configuration before kubeadm reads it. */
function fitKubelet(setup: NodeSetup, { jinja }: PoolContext): NodeSetup {
  const long = mapValues(
    pick(setup.kubeletArgs, (name) => isLongArgument(setup.kubeletArgs[name] ?? "")),
    (value) => JSON.stringify(withoutLiteral(value, jinja)),
  );
  // A label that cloud-init fills in has to stay where cloud-init sees it. The others need no quoting.
  const isVariable = (label: string): boolean => label.includes("{{");
  const labels = isLongArgument(setup.labels.join()) ? setup.labels.filter((label) => !isVariable(label)).join() : "";
  const texts = [...Object.values(long), ...when(labels, labels)];
  if (texts.length === 0) return setup;
  const script = lines(...texts.map((text) => `s|${standInFor(text)}|${text.replace(/[\\&|]/g, "\\$&")}|`));
  return {
    ...setup,
    kubeletArgs: { ...setup.kubeletArgs, ...mapValues(long, standInFor) },
    labels: labels ? [standInFor(labels), ...setup.labels.filter(isVariable)] : setup.labels,
    files: [...setup.files, fileOf(ARGUMENTS_SCRIPT, script, jinja)],
    pre: [`sed -i -f ${ARGUMENTS_SCRIPT} /run/kubeadm/kubeadm*.yaml || exit 1`, ...setup.pre],
  };
}

/** A node that joins takes the API server's arguments from the cluster, so long ones are added by a kubeadm patch. */
function fitApiServer(setup: NodeSetup, { cluster, pool, jinja }: PoolContext): NodeSetup {
  const operations = sortedEntries<string>(cluster.settings.apiServerArgs)
    .filter(([, value]) => pool.isControlPlane && isLongArgument(literal(value, jinja)))
    .map(([name, value]) => ({ op: "add", path: "/spec/containers/0/command/-", value: `--${name}=${value}` }));
  const file = fileOf(API_SERVER_PATCH, lines(JSON.stringify(operations)), jinja);
  return { ...setup, files: [...setup.files, ...when(operations.length > 0, file)] };
}

/** A long command becomes a script, which runs in the same shell as the other commands. */
function fitCommands(setup: NodeSetup, { jinja }: PoolContext): NodeSetup {
  const scripts: Strings = {};
  const fit = (command: string): string => {
    if (!exceeds(command, MAX_TEXT)) return command;
    const path = `/etc/coppice/commands/${fingerprint(command)}.sh`;
    scripts[path] = withoutLiteral(command, jinja).replace(/\n?$/, "\n");
    return `. ${path}`;
  };
  const [pre, post] = [setup.pre.map(fit), setup.post.map(fit)];
  const files = Object.entries(scripts).map(([path, script]) => fileOf(path, script, jinja));
  return { ...setup, pre, post, files: [...setup.files, ...files] };
}

/** A long file goes through the pool's Secret, under a key that follows its content. */
function fitFiles(setup: NodeSetup, { pool }: PoolContext): NodeSetup {
  const secretFiles = { ...setup.secretFiles };
  const files = setup.files.map((file): BootstrapFile => {
    const { content, ...rest } = file;
    if (typeof content !== "string" || !exceeds(content, MAX_TEXT)) return file;
    const key = fingerprint([file.path, content]);
    secretFiles[key] = content;
    return { ...rest, contentFrom: { secret: { name: filesSecretOf(pool), key } } };
  });
  return { ...setup, files, secretFiles };
}

export const fitToCrds = (setup: NodeSetup, context: PoolContext): NodeSetup =>
  [fitKubelet, fitApiServer, fitCommands, fitFiles].reduce((fitted, fit) => fit(fitted, context), setup);

/** A problem if a list has more entries, or a longer one, than the CRDs allow. */
export function limited(
  path: readonly string[],
  entries: readonly string[],
  count: number,
  length = Infinity,
): Problem[] {
  const longest = entries.reduce((most, entry) => Math.max(most, entry.length), 0);
  return [
    ...problemIf(
      entries.length > count,
      path,
      `kubeadm takes at most ${count}, counting Coppice's own; found ${entries.length}`,
    ),
    ...problemIf(longest > length, path, `kubeadm takes at most ${length} characters in each, found ${longest}`),
  ];
}

/** The limits that nothing can get around. */
export function checkLimits(cluster: Cluster, pool: Pool, setup: NodeSetup): Problem[] {
  const at = (key: string): string[] => sourceOf(cluster, pool, key);
  const paths = setup.files.map(({ path }) => path);
  const twice = paths.length > new Set(paths).size && paths.find((path, index) => paths.indexOf(path) < index);
  return [
    ...problemIf(twice, at("files"), `${String(twice)} is a file that Coppice writes itself`),
    ...limited(at("files"), paths, 200, 512),
    ...limited(at("preCommands"), setup.pre, 1000),
    ...limited(at("postCommands"), setup.post, 1000),
    ...limited(
      at("kubeletArgs"),
      [...Object.keys(setup.kubeletArgs), ...when(setup.labels.length, "node-labels")],
      100,
      256,
    ),
    ...limited(
      at("taints"),
      setup.taints.map(({ key }) => key),
      100,
    ),
    ...limited(at("sshKeys"), setup.users?.keys.map(asYamlScalar) ?? [], 100, 2048),
    ...limited([...at("ntp"), "servers"], setup.ntpServers ?? [], 100),
  ];
}

/** The provider pastes an ssh key into YAML as it stands, where a comment with `: ` or ` #` in it needs quotes. */
export const asYamlScalar = (text: string): string => (/:( |$)| #|[^ -~]/.test(text) ? JSON.stringify(text) : text);
