import { runMain } from "../lib/errors";
import { log } from "../lib/progress";
import { removeLab, runBenchmarks, runTests, runTool, startStack, stopLab } from "./commands";

const USAGE = `npm run lab -- start [STACK]   builds what the stack (capd by default) needs, and brings it up as STACK-lab
npm run lab -- TOOL [ARGS]     runs a tool in the lab: kubectl, pulumi, coppice, docker, bash...
npm run lab -- stop            removes the lab's containers and stops it, keeping what has been built
npm run lab -- remove          stops the lab and deletes all of it`;

async function main([verb, ...args]: string[]): Promise<void> {
  switch (verb) {
    case undefined:
    case "--help": {
      log(USAGE);
      return;
    }
    case "start": {
      const isFlag = (word: string): boolean => word.startsWith("--");
      await startStack(args.find((word) => !isFlag(word)) ?? "capd", args.filter(isFlag));
      return;
    }
    case "stop":
      return stopLab();
    case "remove":
      return removeLab();
    case "test":
      process.exitCode = await runTests(args[0] ?? "", args.slice(1));
      return;
    case "bench":
      process.exitCode = await runBenchmarks(args);
      return;
    default:
      process.exitCode = await runTool([verb, ...args]);
  }
}

runMain(() => main(process.argv.slice(2)));
