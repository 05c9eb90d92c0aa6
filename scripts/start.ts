// `npm start`: the capd stack, on Docker if there is an engine, and on the lab if there is none.
import { start } from "../cli/start";
import { findStackFile } from "../components/platform/project";
import { startStack } from "../lab/commands";
import { quoted } from "../lib/commands";
import { when } from "../lib/data";
import { requireDocker } from "../lib/docker";
import { messageOf, runMain } from "../lib/errors";
import { log } from "../lib/progress";

const again = (stack: string): string => (stack === "capd" ? "npm start" : `npm start -- ${quoted(stack)}`);

async function onDocker(stack: string, verbose: boolean): Promise<string[]> {
  await start(stack, { verbose });
  return [
    `Use it:     npm run -s coppice -- kubectl ${quoted(stack)} get clusters,machines -A`,
    `Check it:   npm run -s coppice -- status ${quoted(stack)}`,
    `Change it:  edit the stack, read npm run -s coppice -- plan ${quoted(stack)}, and run ${again(stack)} again`,
    `Remove it:  npm run -s coppice -- pulumi destroy --stack ${findStackFile(stack).name}`,
  ];
}

async function onLab(source: string, why: string, verbose: boolean): Promise<string[]> {
  log(
    `${why}\nMeanwhile the lab can stand in: a private engine, with images built from Debian, conda-forge and Go modules.`,
  );
  const stack = await startStack(source, when(verbose, "--verbose"));
  return [
    "Use it:     npm run -s lab -- kubectl get clusters,machines -A",
    `Check it:   npm run -s lab -- coppice status ${stack}`,
    `Change it:  edit the stack ${source}, read npm run -s lab -- coppice plan ${stack}, and run ${again(source)} again`,
    `Remove it:  npm run -s lab -- pulumi destroy --stack ${stack}`,
    "Then:       npm run -s lab -- stop      (or `remove`, which also deletes what was built)",
  ];
}

runMain(async () => {
  const words = process.argv.slice(2);
  const [stack = "capd"] = words.filter((word) => word !== "--verbose");
  const verbose = words.includes("--verbose");
  const noEngine = await requireDocker().catch(messageOf);
  const advice = await (typeof noEngine === "string" ? onLab(stack, noEngine, verbose) : onDocker(stack, verbose));
  console.log(["", "The management cluster is up, and manages itself.", ...advice].join("\n"));
});
