// The printed scripts, under a real shell, in folders that stand for nodes. RKE2, systemd and ip are stubs.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { storeOf } from "../../components/cluster/backup-store";
import { rke2RestoreSteps } from "../../components/cluster/distribution/rke2/restore";
import { addressCommands } from "../../lib/commands";
import { scratchFolder, writeTree } from "../../lib/files";
import { onPath } from "../../lib/process";
import { BACKUP, secretsNamed, stackOf } from "../support/stacks";

const CONFIG = "etc/rancher/rke2/config.yaml";
const DB = "var/lib/rancher/rke2/server/db";
const PROXY = "http://u:p$x&y@proxy.example.net:3128";
const SNAPSHOT = "etcd-snapshot-node-1-1767225600";

const serverLines = `$(cat ${CONFIG} ${CONFIG}.d/* 2>/dev/null | sed -n 's/^server: //p' | tail -n 1)`;

/** Each copies the harm that its original can do. $BROKEN names one that fails. */
const STUBS = {
  // Stopping the service leaves its containers, and a start with no data and no server makes a new cluster.
  "bin/systemctl": `
    case "$1" in
      stop) rm -f active ;;
      disable) rm -f enabled ;;
      show) if [ -e active ]; then echo active; else echo inactive; fi ;;
      enable)
        : >enabled; : >active; echo etcd >>processes
        [ "$BROKEN" != start ] || exit 1
        server=${serverLines}
        [ -e ${DB}/data ] || { mkdir -p ${DB}; echo "\${server:+joined }\${server:-empty}" >${DB}/data; } ;;
    esac`,
  "bin/ps": "cat processes",
  "bin/sleep": "",
  "bin/ip": `
    case "$*" in
      "-o -4 addr show to 192.168.10.5/32") [ ! -e vip ] || echo "2: eth0    inet 192.168.10.5/32 scope global eth0" ;;
      "addr del 192.168.10.5/32 dev eth0") rm vip ;;
      *) exit 1 ;;
    esac`,
  "bin/curl": 'case "$*" in *--noproxy*https://192.168.10.21:9345/ping) ;; *) exit 7 ;; esac',
  "opt/rke2/bin/rke2-killall.sh": 'rm -f active; [ "$BROKEN" = killall ] || : >processes',
  "opt/rke2/bin/rke2": `
    cat >/dev/null
    [ -z "${serverLines}" ] && [ "$BROKEN" != download ] || exit 1
    [ "$BROKEN" != interrupted ] || exit 0
    printf '%s\\n' "$@" "$HTTPS_PROXY" "$no_proxy" "$http_proxy" >reset
    echo restored >${DB}/data; : >${DB}/reset-flag`,
  "var/lib/rancher/rke2/bin/kubectl": '[ -e tried ] || { : >tried; exit 1; }; echo "$*" >kubectl',
};

function stepsFor(name = "capo-rke2", changes = {}, pick = (stack) => stack.management) {
  const stack = stackOf(name, changes);
  return rke2RestoreSteps(pick(stack), storeOf(pick(stack)), SNAPSHOT, stack.management);
}

const scriptsIn = (steps) => steps.match(/^sh -eu <<'EOF'\n[^]*?^EOF$/gm) ?? [];
const [STOP, RESTORE, REJOIN] = scriptsIn(stepsFor());

/** A running control plane node with RKE2 in /opt, as on SUSE. Only the first has no `server`. */
function nodeOf(isFirst) {
  const root = scratchFolder();
  const programs = Object.entries(STUBS).map(([file, text]) => [file, `#!/bin/sh\n${text}\n`]);
  writeTree(root, Object.fromEntries(programs), 0o755);
  for (const name of ["sh", "cat", "sed", "tail", "grep", "mkdir", "mv", "rm", "date"])
    fs.symlinkSync(onPath(name), path.join(root, "bin", name));
  writeTree(root, {
    [CONFIG]: `token: t\n${isFirst ? "" : "server: https://192.168.10.5:9345\n"}`,
    "etc/default/rke2-server": `# a comment\nHTTPS_PROXY=${PROXY}\nno_proxy="a,*.b"`,
    [`${DB}/data`]: "old\n",
    processes: "etcd\nkube-vip\n",
    ...{ active: "", enabled: "", vip: "" },
  });
  const has = (file) => fs.existsSync(path.join(root, file));
  return {
    root,
    has,
    read: (file) => fs.readFileSync(path.join(root, file), "utf8").trim(),
    run(script, env = {}) {
      const input = script.replace(/\/(etc|var|opt|usr)\//g, `${root}/$1/`).replace("sed -i ", "sed -i.bak ");
      const { status, stderr } = spawnSync(onPath("sh"), [], {
        input,
        cwd: root,
        env: { PATH: `${root}/bin`, ...env },
        encoding: "utf8",
      });
      return status === 0 ? "done" : `failed: ${stderr}`;
    },
  };
}

function stopped(isFirst) {
  const node = nodeOf(isFirst);
  expect(node.run(STOP)).toBe("done");
  return node;
}

const RESTORED = "192.168.10.21";

test("stopping ends etcd and kube-vip, frees the virtual IP, and outlasts a reboot", () => {
  const node = stopped(true);
  expect([node.read("processes"), ...["active", "enabled", "vip"].filter(node.has)]).toEqual([""]);
  expect(node.run(STOP)).toBe("done");
  expect(nodeOf(true).run(STOP, { BROKEN: "killall" })).toMatch(/^failed: .*still runs/);
});

test.each([true, false])("the restore has the service's proxy and not the shell's (first node: %s)", (isFirst) => {
  const node = stopped(isFirst);
  expect(node.run(RESTORE, { http_proxy: "http://laptop" })).toBe("done");
  expect(node.read("reset").split("\n")).toEqual([
    "server",
    "--cluster-reset",
    `--cluster-reset-restore-path=${SNAPSHOT}`,
    "--etcd-s3",
    "--etcd-s3-endpoint=s3.example.net",
    "--etcd-s3-bucket=etcd",
    "--etcd-s3-folder=management",
    PROXY,
    "a,*.b",
  ]);
  expect([node.read(`${DB}/data`), node.has("enabled"), node.read(CONFIG)]).toEqual(["restored", true, "token: t"]);
  expect(node.read("kubectl")).toMatch(/-n management delete machinehealthcheck management-control-plane/);
});

test.each(["download", "interrupted"])("a restore that ends early (%s) does not start the old data", (BROKEN) => {
  const node = stopped(false);
  writeTree(node.root, { [`${DB}/reset-flag`]: "" });
  expect([node.run(RESTORE, { BROKEN }), node.has("active")]).toEqual([expect.stringMatching(/^failed/), false]);
  expect(node.run(RESTORE)).toBe("done");
});

test.each([true, false])("a node joins the restored one, and keeps its old data (first node: %s)", (isFirst) => {
  const node = stopped(isFirst);
  const before = node.read(CONFIG);
  expect(node.run(REJOIN, { RESTORED })).toBe("done");
  expect(node.read(`${DB}/data`)).toBe(`joined https://${RESTORED}:9345`);
  const aside = fs.readdirSync(path.join(node.root, DB, "..")).find((name) => name !== "db");
  expect(node.read(`${DB}/../${aside}/data`)).toBe("old");
  expect([node.read(CONFIG), fs.readdirSync(path.join(node.root, `${CONFIG}.d`))]).toEqual([before, []]);
});

test("a join that failed cannot become an empty cluster, and can be run again", () => {
  const node = stopped(true);
  expect(node.run(REJOIN, { RESTORED, BROKEN: "start" })).toMatch(/^failed/);
  expect(node.run("systemctl enable")).toBe("done");
  expect(node.read(`${DB}/data`)).toMatch(/^joined/);
  expect([node.run(STOP), node.run(REJOIN, { RESTORED })]).toEqual(["done", "done"]);
});

test.each([
  ["restores on a node that runs", () => nodeOf(true), RESTORE, {}, "still runs"],
  ["rejoins a node that runs, such as the restored one", () => nodeOf(true), REJOIN, { RESTORED }, "still runs"],
  ["rejoins with no address", () => stopped(true), REJOIN, {}, "RESTORED"],
  ["rejoins a node that does not answer", () => stopped(true), REJOIN, { RESTORED: "192.168.10.9" }, "does not answer"],
])("no script %s", (_, make, script, env, message) => {
  const node = make();
  expect([node.run(script, env), node.read(`${DB}/data`)]).toEqual([expect.stringContaining(message), "old"]);
});

test("a workload cluster is paused in the management cluster, by commands that work when pasted", () => {
  addressCommands({ stack: "prod", argument: "prod" });
  const edge = { infrastructure: "capd", distribution: "rke2", backup: BACKUP };
  const changes = { workloadClusters: { edge }, secrets: secretsNamed("a", "b") };
  const steps = stepsFor("capd", changes, (stack) => stack.workloads[0]);
  expect(steps.match(/npm run.*/g)).toEqual([
    `npm run -s coppice -- kubectl prod --context management -n edge patch cluster edge --type=merge -p '{"spec":{"paused":true}}'`,
    "npm run -s coppice -- pulumi stack output --stack prod recovery --show-secrets",
    expect.stringContaining('"paused":null'),
  ]);
  expect(scriptsIn(steps).join()).not.toMatch(/machinehealthcheck|ip addr/);
});
