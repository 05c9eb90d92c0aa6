// What a person pastes into a root shell on RKE2's control plane nodes. No secret is in these: each node has its own.
import { when } from "../../../../lib/data";
import type { Store } from "../../../model/backup";
import type { Cluster } from "../../../model/cluster";
import { shellWord } from "../../node-text";
import { REGISTRATION } from "./registration";

const CONFIG = "/etc/rancher/rke2/config.yaml";
const JOIN_FILE = `${CONFIG}.d/99-coppice-restore.yaml`;

/** A shell of its own keeps a failure from ending the person's, and the braces keep a program from reading the script. */
const script = (...commands: string[]): string[] => [
  "sh -eu <<'EOF'",
  "{",
  // The installer takes /opt/rke2 where /usr/local is a mount point or read-only, as on SUSE.
  "PATH=$PATH:/usr/local/bin:/opt/rke2/bin:/usr/sbin",
  `data=$(sed -n 's/^data-dir: *//p' ${CONFIG}); data=\${data:-/var/lib/rancher/rke2}`,
  'fail() { echo "$*" >&2; exit 1; }',
  ...commands,
  "} </dev/null",
  "EOF",
];

const REQUIRE_STOPPED = [
  'case $(systemctl show -p ActiveState --value rke2-server) in activ*) fail "RKE2 still runs on this node." ;; esac',
  "processes=$(ps -e -o comm=)",
  `if echo "$processes" | grep -qxE 'etcd|kube-vip'; then fail "etcd or kube-vip still runs on this node."; fi`,
];

const START = "systemctl enable --now rke2-server";

/** Stopping the service leaves its containers running, and a kube-vip that is killed leaves its address behind. */
export const stopScript = ({ endpoint: { type, address = "" } }: Cluster): string[] =>
  script(
    // A reboot would bring the old member back.
    "systemctl disable rke2-server",
    "RKE2_DATA_DIR=$data rke2-killall.sh",
    "sleep 3",
    ...REQUIRE_STOPPED,
    ...when(
      type === "virtualIp",
      `links=$(ip -o -4 addr show to ${address}/32)`,
      `echo "$links" | while read -r _ link _ cidr _; do [ -z "$link" ] || ip addr del "$cidr" dev "$link"; done`,
    ),
    'echo "This node is stopped."',
  );

/** The files are systemd's, and a shell that sourced them would expand a `$` in a proxy's password. */
const SERVICE_ENVIRONMENT = [
  "unset http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY",
  "for file in /etc/default/rke2-server /etc/sysconfig/rke2-server; do",
  '  [ -f "$file" ] || continue',
  '  while IFS= read -r line || [ -n "$line" ]; do',
  '    case $line in [A-Za-z_]*=*) value=${line#*=}; value=${value#\\"}; export "${line%%=*}=${value%\\"}" ;; esac',
  '  done <"$file"',
  "done",
];

/** The snapshot's health check would replace the nodes that are yet to rejoin. Unlike a pause, this needs no webhook. */
const deleteHealthCheck = ({ name, controlPlane }: Cluster): string[] => [
  `until "$data/bin/kubectl" --kubeconfig /etc/rancher/rke2/rke2.yaml \\`,
  `  -n ${name} delete machinehealthcheck ${controlPlane.objectName} --ignore-not-found; do sleep 2; done`,
];

/** Whether the snapshot brings back a health check that acts on the control plane that is being restored. */
export const checksItself = ({ isManagement, controlPlane }: Cluster): boolean =>
  isManagement && controlPlane.healthCheck;

export function restoreScript(cluster: Cluster, store: Store, snapshot: string): string[] {
  const flags = [
    `--cluster-reset-restore-path=${shellWord(snapshot)}`,
    "--etcd-s3",
    `--etcd-s3-endpoint=${shellWord(store.host)}`,
    `--etcd-s3-bucket=${shellWord(store.bucket)}`,
    ...when(store.folder, `--etcd-s3-folder=${shellWord(store.folder)}`),
    ...when(store.region, `--etcd-s3-region=${shellWord(store.region ?? "")}`),
    ...when(!store.verifyTls, "--etcd-s3-skip-ssl-verify"),
    ...when(!store.isHttps, "--etcd-s3-insecure"),
  ];
  return script(
    ...REQUIRE_STOPPED,
    ...SERVICE_ENVIRONMENT,
    // RKE2 refuses a reset while it has a server to join.
    `sed -i '/^server:/d' ${CONFIG}`,
    `rm -f ${JOIN_FILE} "$data/server/db/reset-flag"`,
    ["rke2 server --cluster-reset", ...flags].join(" \\\n  "),
    '[ -e "$data/server/db/reset-flag" ] || fail "RKE2 has not restored the snapshot."',
    START,
    ...when(checksItself(cluster), ...deleteHealthCheck(cluster)),
    'echo "This node is restored."',
  );
}

/** A cluster's first node has no `server`, so with its data moved it would start an empty cluster. */
export const rejoinScript = (): string[] =>
  script(
    `server=https://\${RESTORED:?must be the address of the restored node}:${REGISTRATION.port}`,
    ...REQUIRE_STOPPED,
    `curl -q -fsSk -m 10 --noproxy '*' -o /dev/null "$server${REGISTRATION.healthPath}" || fail "$server does not answer."`,
    `mkdir -p ${CONFIG}.d`,
    `echo "server: $server" >${JOIN_FILE}`,
    '[ ! -e "$data/server/db" ] || mv "$data/server/db" "$data/server/db.before-restore-$(date +%s)-$$"',
    START,
    // That node may be replaced one day, and a member needs no server.
    `rm ${JOIN_FILE}`,
    'echo "This node has joined."',
  );
