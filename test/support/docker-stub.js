// A stand-in for the `docker` program. It answers from the JSON file DOCKER_STUB, in the real one's words.
const fs = require("node:fs");

const world = JSON.parse(fs.readFileSync(process.env.DOCKER_STUB, "utf8"));
const args = process.argv.slice(2);
const [line, last] = [args.join(" "), args.at(-1)];
const format = args[args.indexOf("--format") + 1];
fs.appendFileSync(`${process.env.DOCKER_STUB}.log`, `${line}\n`);

function fail(message) {
  console.error(message);
  process.exit(1);
}

/** The three forms of Go's templates that Coppice uses. */
const render = (data) =>
  format.replace(/\{\{(json |index )?\.([\w.]*)(?: "(.*?)")?\}\}/g, (_, verb, path, key) => {
    const value = path.split(".").reduce((parent, name) => (name ? parent?.[name] : parent), data);
    if (value === undefined) fail(`template parsing error: can't evaluate field ${path}`);
    return verb === "json " ? JSON.stringify(value) : key ? (value[key] ?? "") : value;
  });

const containerNamed = (name) =>
  world.containers.find(({ Name }) => Name === `/${name}`) ??
  fail(`Error response from daemon: No such container: ${name}`);

const OFFLINE = 'Get "https://registry-1.docker.io/v2/": dial tcp: lookup registry-1.docker.io: no such host';

const COMMANDS = {
  version: () => render({ Server: { Version: "28.4.0" } }),
  info: () => render(world.info),
  context: () => render({ Endpoints: { docker: { Host: "unix:///var/run/docker.sock" } } }),
  ps() {
    const labels = args.flatMap((word) => (word.startsWith("label=") ? [word.split("=").slice(1)] : []));
    return world.containers
      .filter(({ Config }) => labels.every(([key, value]) => Config.Labels[key] === value))
      .filter(({ State }) => State.Running || (args.includes("--all") && !args.includes("status=running")))
      .map(({ Name }) => render({ Names: Name.slice(1) }))
      .join("\n");
  },
  container: () => args.slice(4).map(containerNamed).map(render).join("\n"),
  cp() {
    const [name, file] = args[1].split(":");
    const content = containerNamed(name).files[file];
    if (content === undefined) fail(`Error response from daemon: Could not find the file ${file} in container ${name}`);
    return `${file.split("/").at(-1).padEnd(512, "\0")}${content}${"\0".repeat(1024)}`;
  },
  rm() {
    const gone = args.filter((word, index) => index > 0 && !word.startsWith("-")).map(containerNamed);
    if (!args.includes("--force") && gone.some(({ State }) => State.Running)) fail("container is running");
    world.containers = world.containers.filter((item) => !gone.includes(item));
    fs.writeFileSync(process.env.DOCKER_STUB, JSON.stringify(world));
    return gone.map(({ Name }) => Name.slice(1)).join("\n");
  },
  image: () => (world.local.includes(last) ? "[{}]" : fail(`Error response from daemon: No such image: ${last}`)),
  manifest() {
    if (!world.registry) fail(OFFLINE);
    return world.registry.includes(last) ? "{}" : fail(`no such manifest: docker.io/${last}`);
  },
  pull() {
    if (world.mirror?.includes(last)) return `docker.io/${last}`;
    const unknown = `manifest for ${last} not found: manifest unknown: manifest unknown`;
    return fail(`Error response from daemon: ${world.pullError ?? unknown}`);
  },
};

if (world.isDown && args[0] !== "manifest")
  fail("Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?");
const output = (COMMANDS[args[0]] ?? (() => fail(`docker: unknown command: docker ${args[0]}`)))();
if (output) console.log(output);
