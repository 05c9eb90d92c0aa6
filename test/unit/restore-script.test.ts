// The nodes' real script, under a real shell, in a folder that stands for the node's root.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { WORK } from "../../components/etcd-backup/members";
import { switchScript } from "../../components/etcd-backup/switch-script";
import { scratchFolder, writeTree } from "../../lib/files";
import { onPath } from "../../lib/process";

const ID = "coppice-restore-1";
const MEMBER = "var/lib/etcd/member";
const MANIFEST = "etc/kubernetes/manifests/etcd.yaml";

/**
 * Every command is a step. Step number $AT fails or kills the script, and each step that matches $BROKEN fails. They are
 * functions, since a process for each would take most of the time.
 */
const STUBS = `
stub() {
  read -r step <step; echo $((step += 1)) >step
  echo "$*" >>steps
  if [ "$step" = "$AT" ]; then [ "$HOW" = fail ] || kill -9 "$SCRIPT_PID"; return 1; fi
  case "$*" in
    $BROKEN) return 1 ;;
    "systemctl stop kubelet") : >kubelet ;;
    "systemctl start kubelet") echo on >kubelet; [ ! -e ${MANIFEST} ] || echo etcd >running ;;
    "crictl ps"*) [ ! -s running ] || echo etcd ;;
    "crictl stop"*) [ -s kubelet ] || : >running ;;
    date*) read -r now <clock; echo $((now + 200)) >clock; echo "$now" ;;
    kubectl*)
      read -r copy <${MEMBER}/copy
      if [ "$copy" = restored ]; then [ -z "$REJECTS" ] && printf '${ID} switch restored'; return; fi
      read -r answer <record; echo "$THEN" >record; printf %s "$answer" ;;
    mv*)
      case "$*" in *member*) [ ! -s running ] || echo "moved the data of a running etcd" >>harm ;; esac
      shift; ${onPath("mv")} "$@" ;;
    touch*) : >"$2" ;;
  esac
}
for name in systemctl crictl kubectl sleep date sync mv touch; do eval "$name() { stub $name \\"\\$@\\"; }"; done
`;

/** All of the script's PATH. xargs needs crictl as a program. */
const bin = scratchFolder();
writeTree(bin, { crictl: `#!/bin/sh\n${STUBS}\ncrictl "$@"` }, 0o755);
fs.symlinkSync(onPath("xargs"), path.join(bin, "xargs"));

function nodeOf(members, record = `${ID} switch old`) {
  const root = scratchFolder();
  const script = switchScript(ID, members).replace(/\/(var\/lib\/etcd|etc\/kubernetes)/g, "./$1");
  expect(script.match(/(?<=[\s="'>])\/[\w/]+/g).filter((file) => file !== "/dev/null")).toEqual([]);
  writeTree(root, {
    ...{ step: "0\n", clock: "0\n", kubelet: "on", running: "etcd", record: `${record}\n`, [MANIFEST]: "" },
    [`${MEMBER}/copy`]: "old\n",
    [`${WORK}/restored/member/copy`]: "restored\n",
    [`${WORK}/progress/.keep`]: "",
    "swap.sh": `export SCRIPT_PID=$$\n${STUBS}\n${script}`,
  });
  const read = (file) =>
    fs.existsSync(`${root}/${file}`) ? fs.readFileSync(`${root}/${file}`, "utf8").trim() : undefined;
  return {
    read,
    run: (env = {}, ...args) =>
      spawnSync("/bin/sh", ["swap.sh", ...args], {
        cwd: root,
        env: { PATH: bin, BROKEN: "nothing", THEN: `${ID} switch old`, ...env },
        timeout: 20_000,
      }),
    state: () => ({
      live: read(`${MEMBER}/copy`),
      kept: [`before-${ID}`, "restored/member"].flatMap((folder) => read(`${WORK}/${folder}/copy`) ?? []),
      isRunning: Boolean(read("kubelet") && read("running")) && read(MANIFEST) !== undefined,
      harm: read("harm"),
    }),
  };
}

const on = (live) => ({ live, kept: [live === "old" ? "restored" : "old"], isRunning: true, harm: undefined });

describe.each([
  ["one of three members ends on the restored data", 3, {}, "restored", "kubectl"],
  ["a lone member whose restored data does not come up ends on its old data", 1, { REJECTS: "yes" }, "old", "date"],
])("%s", (_, members, env, end, firstStep) => {
  test.each(["fail", "kill"])("after a %s at any step", (how) => {
    const whole = nodeOf(members);
    whole.run(env);
    expect(whole.state()).toEqual(on(end));
    const steps = whole.read("steps").split("\n");
    // The way to the restored data is the same for both, and is gone through once.
    for (const [index, step] of [...steps.entries()].slice(steps.findIndex((text) => text.startsWith(firstStep)))) {
      const node = nodeOf(members);
      const { signal } = node.run({ ...env, AT: String(index + 1), HOW: how });
      expect(signal).toBe(how === "kill" ? "SIGKILL" : null);
      // Were the node to reboot now, etcd would have data or would not start.
      expect([step, node.state().live !== undefined || node.read(MANIFEST) === undefined]).toEqual([step, true]);
      // systemd starts a killed script again.
      if (signal) node.run(env);
      expect({ step, ...node.state() }).toEqual({ step, ...on(end) });
    }
  });
});

test.each([
  ["the kubelet does not stop", "systemctl stop*"],
  ["etcd does not stop", "crictl stop*"],
  ["the runtime does not answer", "crictl*"],
  ["the old data cannot be moved", `mv -T ./${MEMBER} *`],
  ["the restored data cannot be moved", "mv -T */restored/member *"],
])("a node runs on its old data when %s", (_, BROKEN) => {
  const node = nodeOf(3);
  expect([node.run({ BROKEN }).status, node.state()]).toEqual([1, on("old")]);
});

test.each([
  ["a lone member keeps restored data that comes up", 1, {}],
  ["one of three members never goes back by itself", 3, { REJECTS: "yes" }],
])("%s", (_, members, env) => {
  const node = nodeOf(members, `${ID} wait old`);
  expect([node.run(env).status, node.state()]).toEqual([0, on("restored")]);
});

test("a node that missed the order follows it from the restored data", () => {
  const node = nodeOf(3, `${ID} switch restored`);
  expect([node.run().status, node.state()]).toEqual([0, on("restored")]);
});

test.each([
  ["is deleted", ""],
  ["is another attempt's", "coppice-restore-2 switch restored"],
])("a node says that it listens, and ends untouched when the record %s", (_, THEN) => {
  const node = nodeOf(3, `${ID} wait old`);
  expect([node.run({ THEN }).status, node.state(), node.read(`${WORK}/progress/listening`)]).toEqual([
    0,
    on("old"),
    "",
  ]);
  expect(node.read("steps")).not.toContain("systemctl");
});

test("by hand, the script puts either copy in place, however often it is run", () => {
  const node = nodeOf(3);
  for (const copy of ["old", "restored", "restored", "old"])
    expect([node.run({}, copy).status, node.state()]).toEqual([0, on(copy)]);
  expect([node.run({}, "back").status, node.state()]).toEqual([2, on("old")]);
});

test.each(["old", "restored"])("by hand, a node that rebooted between the two moves gets its %s data", (copy) => {
  const whole = nodeOf(3);
  whole.run();
  const steps = whole.read("steps").split("\n");
  const node = nodeOf(3);
  node.run({ HOW: "kill", AT: String(steps.findIndex((step) => step.includes("restored/member")) + 1) });
  expect(node.state().live).toBeUndefined();
  expect([node.run({}, copy).status, node.state()]).toEqual([0, on(copy)]);
});
