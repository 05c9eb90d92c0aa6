// `npm run docs`
import { PACKAGE_ROOT, writeTree } from "../lib/files";
import { generatedFiles } from "./generated";

writeTree(PACKAGE_ROOT, generatedFiles());
