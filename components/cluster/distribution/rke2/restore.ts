import { lines, when } from "../../../../lib/data";
import type { Store } from "../../../model/backup";
import type { Cluster } from "../../../model/cluster";
import { shellWord } from "../../node-text";

/** RKE2 restores itself, from a shell on its nodes. No secret is in these steps: each node's configuration has the keys. */
export function rke2RestoreSteps(
  { name, isManagement, controlPlane }: Cluster,
  store: Store,
  snapshot: string,
  stack: string,
): string {
  const flags = [
    "--cluster-reset",
    `--cluster-reset-restore-path=${shellWord(snapshot)}`,
    "--etcd-s3",
    `--etcd-s3-endpoint=${shellWord(store.host)}`,
    `--etcd-s3-bucket=${shellWord(store.bucket)}`,
    ...when(store.folder, `--etcd-s3-folder=${shellWord(store.folder)}`),
    ...when(store.region, `--etcd-s3-region=${shellWord(store.region ?? "")}`),
    ...when(store.ca, "--etcd-s3-endpoint-ca=/etc/rancher/rke2/etcd-s3-ca.crt"),
    ...when(!store.verifyTls, "--etcd-s3-skip-ssl-verify"),
    ...when(!store.isHttps, "--etcd-s3-insecure"),
  ];
  const setPause = (paused: string): string =>
    `     kubectl -n ${name} patch cluster ${name} --type=merge -p '{"spec":{"paused":${paused}}}'`;
  return lines(
    `To restore ${name} to ${snapshot}:`,
    "1. If the management cluster answers, pause Cluster API:",
    setPause("true"),
    "2. On every control plane node:",
    "     systemctl stop rke2-server",
    "3. On one of them, remove any `server:` line from /etc/rancher/rke2/config.yaml, which also holds the S3 keys and the token. Then:",
    `     rke2 server ${flags.join(" \\\n       ")}`,
    "     systemctl start rke2-server",
    `   On a new host, add --etcd-s3-access-key, --etcd-s3-secret-key and --token. The token is ${name}-token, in base64, in:`,
    `     pulumi stack output recovery --show-secrets --stack ${stack}`,
    // Unlike a pause, this needs no webhook, and Cluster API's may not run yet.
    ...when(
      isManagement && controlPlane.healthCheck,
      "   The snapshot's health check would replace the nodes that are yet to rejoin. As soon as the API answers:",
      `     kubectl -n ${name} delete machinehealthcheck ${controlPlane.objectName} --ignore-not-found`,
      `   Once this restore has ended, \`coppice start ${stack}\` puts it back.`,
    ),
    "4. On each of the others:",
    "     mv /var/lib/rancher/rke2/server/db /var/lib/rancher/rke2/server/db.before-restore",
    "     systemctl start rke2-server",
    ...(isManagement
      ? [
          "5. The snapshot has the Machines of its own time, and is not paused. If any machine has changed since, pause the Cluster as",
          "   soon as the API answers, and compare `kubectl get machines -A` with the machines that exist before you resume:",
        ]
      : ["5. Resume, once every control plane node is Ready:"]),
    setPause("null"),
  );
}
