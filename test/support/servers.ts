import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { privateFile, scratchFolder, writeTree } from "../../lib/files";
import { answers } from "../../lib/network";
import { waitFor } from "../../lib/progress";

export const until = (goal, check, seconds = 120) =>
  waitFor(goal, { seconds }, async () => ((await check()) ? [] : ["not yet"]));

/** Starts a program that listens on a port. `log` is all that it has printed. */
export async function serve(host, port, program, args, env = {}) {
  const file = path.join(scratchFolder(), "log");
  const output = fs.openSync(file, "w");
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", output, output] });
  const ended = new Promise((resolve) => child.on("close", resolve));
  const log = () => fs.readFileSync(file, "utf8");
  await waitFor(program, { seconds: 120, explain: async () => log().slice(-2000) }, async () =>
    (await answers(host, port)) ? [] : ["not listening"],
  );
  return { log, stop: () => (child.kill("SIGKILL"), ended) };
}

/** A Git server over https, by Git's own CGI program. It also serves the files in `folder`/files. */
export async function gitServer(host, port, pair, token) {
  const folder = scratchFolder();
  const git = (cwd, ...args) => {
    const { status, stderr } = spawnSync(
      "git",
      ["-c", "user.name=test", "-c", "user.email=test@example.net", ...args],
      { cwd, encoding: "utf8" },
    );
    if (status !== 0) throw new Error(stderr);
  };
  const work = path.join(folder, "fleet");
  git(folder, "init", "--initial-branch=main", work);
  const server = https.createServer({ cert: pair.certificate, key: pair.key }, async (request, response) => {
    const { pathname, search } = new URL(request.url, "https://server");
    if (pathname.startsWith("/files/")) return response.end(fs.readFileSync(path.join(folder, pathname)));
    if (request.headers.authorization !== `Basic ${btoa(`git:${token}`)}`)
      return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: "1",
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"] ?? "",
    };
    const { stdout } = spawnSync("git", ["http-backend"], {
      env,
      input: Buffer.concat(await request.toArray()),
      maxBuffer: 1e8,
    });
    const split = stdout.indexOf("\r\n\r\n");
    const headers = Object.fromEntries(
      stdout
        .subarray(0, split)
        .toString()
        .split("\r\n")
        .map((line) => line.split(": ")),
    );
    response.writeHead(parseInt(headers.Status ?? "200"), headers).end(stdout.subarray(split + 4));
  });
  await new Promise((resolve) => server.listen(port, host, resolve));
  return {
    folder,
    work,
    commit(files = {}) {
      writeTree(work, files);
      git(work, "add", "--all");
      git(work, "commit", "--allow-empty", "--message", "change");
    },
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** tinyproxy. It alone resolves `names`, to an address of this machine, so a request for one that succeeds has gone through it. */
export async function proxyServer(host, port, names, address = "127.0.0.1") {
  const hosts = privateFile("hosts", `${address} ${names.join(" ")}\n`);
  const conf = privateFile("tinyproxy.conf", `Port ${port}\nListen ${host}\nLogLevel Connect\n`);
  const script = 'mount --bind "$0" /etc/hosts && exec stdbuf -oL tinyproxy -d -c "$1"';
  const { log, stop } = await serve(host, port, "unshare", ["--mount", "sh", "-c", script, hosts, conf]);
  const requests = () => [
    ...new Set([...log().matchAll(/Request \(file descriptor \d+\): (\S+ \S+)/g)].map(([, request]) => request)),
  ];
  return { requests, stop };
}

export function minioServer(host, port, pair, data, keys, settings = {}) {
  const certs = scratchFolder();
  writeTree(certs, { "public.crt": pair.certificate, "private.key": pair.key });
  const env = {
    MINIO_ROOT_USER: keys.access,
    MINIO_ROOT_PASSWORD: keys.secret,
    MINIO_DOMAIN: "s3.test",
    MINIO_BROWSER: "off",
    MINIO_UPDATE: "off",
    ...settings,
  };
  return serve(host, port, "minio", ["server", "--address", `${host}:${port}`, "--certs-dir", certs, data], env);
}
