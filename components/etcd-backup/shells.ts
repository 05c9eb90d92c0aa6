// The control plane's nodes, reached with no help from the API.
import { sha256, unique } from "../../lib/data";
import { CoppiceError, messageOf } from "../../lib/errors";
import { isObject } from "../../lib/objects";
import { run } from "../../lib/process";
import { parseYaml } from "../../lib/yaml";
import { shellWord } from "../cluster/node-text";
import type { Cluster } from "../model/cluster";
import type { Shell } from "../model/lifecycle";
import { type Member, memberIn } from "./members";
import { SCRIPT } from "./switch-script";

export interface Reached extends Member {
  readonly shell: Shell;
}

const SSH_OPTIONS = ["BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=15"].flatMap((item) => ["-o", item]);

/** Keys, users, jump hosts and known hosts are as this machine's ssh configuration has them. */
export const overSsh = (destination: string): Shell => ({
  name: destination,
  run(script, options) {
    // sudo's own PATH may lack the folder that has crictl and ctr.
    const command = `/bin/sh -ec ${shellWord(`PATH=$PATH:/usr/local/bin\n${script}`)}`;
    const asRoot = `if [ "$(id -u)" = 0 ]; then exec ${command}; else exec sudo -n ${command}; fi`;
    return run("ssh", ["-T", ...SSH_OPTIONS, "--", destination, asRoot], options);
  },
});

/** The destinations that the user gave, or else the infrastructure's own way in, if it has one. */
export const shellsFor = async ({ name, infrastructure }: Cluster, ssh: readonly string[]): Promise<Shell[]> =>
  ssh.length > 0 ? unique(ssh).map(overSsh) : ((await infrastructure.lifecycle.shells?.(name)) ?? []);

/** The id that a snapshot's name has for the cluster with this etcd CA. */
export const authorityId = (etcdCa: string | Buffer): string => sha256(etcdCa).slice(0, 8);

async function reach(shell: Shell, authority: string): Promise<Reached> {
  const read = (script: string): Promise<string> =>
    shell.run(script, { timeoutSeconds: 60 }).catch((error: unknown) => {
      throw new CoppiceError(`${shell.name} cannot be reached as a control plane node: ${messageOf(error)}`);
    });
  if (authorityId(await read("cat /etc/kubernetes/pki/etcd/ca.crt")) !== authority)
    throw new CoppiceError(`${shell.name} is a node of another cluster.`);
  // A switch that was cut short has left the manifest hidden.
  const text = await read("cd /etc/kubernetes/manifests; cat etcd.yaml 2>/dev/null || cat .etcd.yaml");
  const manifest = parseYaml(text, `etcd's manifest on ${shell.name}`);
  return { ...memberIn(isObject(manifest) ? manifest : undefined, shell.name), shell };
}

/** The member behind each shell. It changes nothing, and fails unless all are this cluster's. */
export async function reachMembers(shells: readonly Shell[], authority: string): Promise<Reached[]> {
  const all = await Promise.all(shells.map((shell) => reach(shell, authority)));
  return [...new Map(all.map((member) => [member.node, member])).values()];
}

/** Puts one copy of the data in place on every member. It runs under systemd, and so outlives a lost connection. */
export async function switchAll(members: readonly Reached[], id: string, copy: "old" | "restored"): Promise<void> {
  const script = `systemd-run --quiet --wait --collect --unit=${id}-${copy} /bin/sh ${SCRIPT} ${copy}`;
  const failures = await Promise.all(
    members.map(({ node, shell }) =>
      shell.run(script, { timeoutSeconds: 600 }).then(
        () => [],
        (error: unknown) => `${node} did not switch (see journalctl -u ${id}-${copy} there): ${messageOf(error)}`,
      ),
    ),
  );
  if (failures.flat().length > 0) throw new CoppiceError(failures.flat().join("\n"));
}
