import { Console } from "node:console";

jest.setTimeout(30 * 60_000);
// Jest's own console prints a stack trace with each line of a wait's progress.
global.console = new Console(process.stderr);
