// A repository from `coppice init`, with the real Git, npm, scripts and CLI. Pulumi is a stand-in, and so is each
// function of the CLI that would reach a cluster.
import fs from "node:fs";
import path from "node:path";
import { PACKAGE_ROOT, scratchFolder, writeTree } from "../../lib/files";
import { attempt, run } from "../../lib/process";
import { parseYaml } from "../../lib/yaml";
import { NO_FORGE } from "./fake-forge";

const COPPICE = `#!/usr/bin/env node
const fs = require("fs"), { execFileSync } = require("child_process"), { env } = process;
const load = (name) => require(${JSON.stringify(path.join(PACKAGE_ROOT, "dist"))} + "/" + name);
const [plan, start, backup] = ["plan", "start", "backup"].map((name) => load("cli/" + name));
const act = (verb) => async (argument) => {
  const stack = argument.replace(/.*Pulumi\\.|\\.yaml$/g, "");
  const commit = execFileSync("git", ["log", "-1", "--format=%s"], { encoding: "utf8" }).trim();
  const fails = env.FAILING === stack;
  const call = [verb, stack, commit, ...(env.COPPICE_IGNORE_WINDOW === "1" ? ["ignoring windows"] : [])];
  fs.appendFileSync(env.SITE + "/calls", call.join(" ") + "\\n");
  const update = { kind: "update", result: fails ? "failed" : "succeeded", message: env.PULUMI_OPTION_MESSAGE ?? commit };
  if (verb === "start")
    for (const entry of [update, { kind: "refresh", result: "succeeded", message: commit }])
      fs.appendFileSync(env.SITE + "/" + stack, JSON.stringify(entry) + "\\n");
  if (fails && env.AFTER_FAILURE) Object.assign(env, { LIVE: env.AFTER_FAILURE, FAILING: "" });
  if (fails) throw new (load("lib/errors").CoppiceError)(verb + " failed");
};
const against = plan.plan;
plan.plan = (stack, options) => (options.against ? against : act("plan " + options.failOn))(stack, options);
plan.planLive = async () => {
  if (env.LIVE === "unfinished") throw new plan.Unfinished();
  const lists = "refusals uninstalls replacements deletions creations pending warnings changes drift unreachable".split(" ");
  return { ...Object.fromEntries(lists.map((key) => [key, []])), ...JSON.parse(env.LIVE ?? "{}") };
};
start.start = act("start");
backup.verify = act("verify");
load("cli/main");
`;

const PULUMI = `#!/bin/sh
[ "$1" = version ] && echo v3.248.0 && exit
[ "$1" = whoami ] && echo "{\\"url\\": \\"$PULUMI_BACKEND_URL\\"}" && exit
for word; do [ "$previous" = --stack ] && stack=$word; previous=$word; done
[ ! -f "$SITE/$stack" ] && echo "error: no stack named '$stack' found" >&2 && exit 255
[ "$2" = export ] && echo '{"deployment": {"secrets_providers": {"type": "passphrase"}, "resources": [{}]}}' && exit
[ "$2" = history ] && echo "[$(sed '1!G;h;$!d' "$SITE/$stack" | paste -s -d , -)]"
`;

const IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@example.net"];
const OFFLINE = { npm_config_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };

async function makeOriginal() {
  const [cwd, tools] = [scratchFolder(), scratchFolder()];
  const manifest = JSON.stringify({ name: "coppice", version: "0.0.0", bin: "coppice.js" });
  writeTree(tools, { "package.json": manifest, "coppice.js": COPPICE, pulumi: PULUMI }, 0o755);
  const init = ["init", cwd, "--from", "environments", "--source", "file:vendor/coppice"];
  await run(process.execPath, [path.join(PACKAGE_ROOT, "bin/coppice.js"), ...init]);
  fs.cpSync(tools, path.join(cwd, "vendor/coppice"), { recursive: true });
  await run("npm", ["install"], { cwd, env: OFFLINE });
  for (const args of [
    ["init", "--initial-branch=main"],
    ["add", "--all"],
    ["commit", "--message", "first"],
  ])
    await run("git", [...IDENTITY, ...args], { cwd });
  return cwd;
}

let original;

export async function pipelineRepository() {
  const [cwd, site] = [scratchFolder(), scratchFolder()];
  await run("cp", ["-a", `${await (original ??= makeOriginal())}/.`, cwd]);
  writeTree(site, { calls: "" });
  const base = {
    ...NO_FORGE,
    ...OFFLINE,
    SITE: site,
    PATH: `${cwd}/vendor/coppice:${process.env.PATH}`,
    COPPICE_UPSTREAM: scratchFolder(),
    PULUMI_BACKEND_URL: `file://${site}`,
    PULUMI_CONFIG_PASSPHRASE: "test",
  };
  const git = async (...args) => (await run("git", [...IDENTITY, ...args], { cwd })).trim();
  const read = (name) => fs.readFileSync(path.join(cwd, name), "utf8");
  const yaml = (name) => parseYaml(read(name), name);
  const sh = (script, env = {}) => attempt("sh", ["-ec", script], { cwd, env: { ...base, ...env } });
  return {
    cwd,
    git,
    read,
    yaml,
    sh,
    coppice: (args, env = {}) => sh(`node_modules/.bin/coppice ${args}`, env),
    /** Runs the script of one of GitLab's jobs. */
    job: (name, env) =>
      sh({ ...yaml(".gitlab-ci.yml"), ...yaml("ci/stacks.gitlab-ci.yml") }[name].script.join("\n"), env),
    async commit(subject, files = {}) {
      writeTree(cwd, files);
      await git("add", "--all");
      await git("commit", "--allow-empty", "--message", subject);
      return git("rev-parse", "HEAD");
    },
    /** What has reached a stack since this was last asked: the verb, the stack and the commit's subject. */
    calls() {
      const calls = fs.readFileSync(path.join(site, "calls"), "utf8").split("\n").filter(Boolean);
      writeTree(site, { calls: "" });
      return calls;
    },
  };
}

export const failure = (text, code = 1) => ({ code, stderr: expect.stringContaining(text) });
