// Jest's sandboxes never run exit handlers, so the tests' scratch folders go in one that Jest's own process removes.
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

module.exports = () => {
  const folder = (process.env.TMPDIR = fs.mkdtempSync(path.join(os.tmpdir(), "coppice-tests-")));
  process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
};
