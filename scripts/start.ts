// `npm start`: the capd stack, on Docker if there is an engine, and on the lab if there is none.
import { start } from "../cli/start";
import { startStack } from "../lab/commands";
import { requireDocker } from "../lib/docker";
import { messageOf, runMain } from "../lib/errors";
import { log } from "../lib/progress";

async function onDocker(stack: string): Promise<string[]> {
  await start(stack);
  return [
    `Use it:     export KUBECONFIG=$PWD/.coppice/kubeconfig; kubectl get clusters,machines -A`,
    `Check it:   npm run -s coppice -- status ${stack}`,
    `Change it:  edit the stack, read npm run -s coppice -- plan ${stack}, and run npm start again`,
    `Remove it:  npm run -s coppice -- pulumi destroy --stack ${stack}`,
  ];
}

async function onLab(source: string, why: string): Promise<string[]> {
  log(
    `${why}\nMeanwhile the lab can stand in: a private engine, with images built from Debian, conda-forge and Go modules.`,
  );
  const stack = await startStack(source);
  return [
    "Use it:     npm run -s lab -- kubectl get clusters,machines -A",
    `Check it:   npm run -s lab -- coppice status ${stack}`,
    `Change it:  edit the stack ${source}, read npm run -s lab -- coppice plan ${stack}, and run npm start again`,
    `Remove it:  npm run -s lab -- pulumi destroy --stack ${stack}`,
    "Then:       npm run -s lab -- stop      (or `remove`, which also deletes what was built)",
  ];
}

runMain(async () => {
  const stack = process.argv[2] ?? "capd";
  const noEngine = await requireDocker().catch(messageOf);
  const advice = await (typeof noEngine === "string" ? onLab(stack, noEngine) : onDocker(stack));
  console.log(["", "The management cluster is up, and manages itself.", ...advice].join("\n"));
});
