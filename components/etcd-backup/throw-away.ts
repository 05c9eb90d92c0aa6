import path from "node:path";
import { CoppiceError, messageOf } from "../../lib/errors";
import { scratchFolder } from "../../lib/files";
import { attempt, run } from "../../lib/process";
import { PermanentError, retry } from "../../lib/progress";
import { tool } from "../../lib/tools";
import { type Etcdctl, SCRATCH_FLAGS, SOCKET, SOCKET_FLAGS } from "./keys";

/** etcd's programs take their flags from the environment too, and refuse one that comes both ways. */
const withoutOwnVariables = (): NodeJS.ProcessEnv =>
  Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (/^ETCD(CTL)?_/.test(name) ? [[name, undefined]] : [])),
  );

/** Restores a snapshot into an etcd on this machine, which runs for as long as some work takes. */
export async function withThrowAway<T>(snapshot: string, work: (etcd: Etcdctl) => Promise<T>): Promise<T> {
  const server = await tool("etcd");
  const beside = (name: string): string => path.join(path.dirname(server), name);
  const options = { cwd: scratchFolder(), env: withoutOwnVariables() };
  await run(beside("etcdutl"), ["snapshot", "restore", snapshot, "--data-dir=data"], options).catch(
    (error: unknown) => {
      throw new CoppiceError(`The snapshot cannot be restored: ${messageOf(error)}`);
    },
  );

  const stop = new AbortController();
  let failure: string | undefined;
  const flags = ["--data-dir=data", "--log-level=error", ...SCRATCH_FLAGS, ...SOCKET_FLAGS];
  const running = attempt(server, flags, { ...options, signal: stop.signal }).then(({ stderr }) => (failure = stderr));
  const etcd: Etcdctl = (args, input) =>
    run(beside("etcdctl"), [`--endpoints=${SOCKET}`, ...args], { ...options, input });
  try {
    await retry("the snapshot to open", { seconds: 300 }, () => {
      if (failure !== undefined)
        throw new PermanentError(`etcd does not start on the snapshot: ${failure.slice(0, 2000)}`);
      return etcd(["get", "/", "--command-timeout=2s"]);
    });
    return await work(etcd);
  } finally {
    stop.abort();
    await running;
  }
}
