import { backendOf } from "../../cli/backend";
import { scratchFolder, writeTree } from "../../lib/files";

const shell = process.env;
afterEach(() => void (process.env = shell));

test.each([
  ["", undefined],
  ["{}", undefined],
  [JSON.stringify({ current: "s3://team", accessTokens: { "s3://team": "" } }, null, 4), "s3://team"],
])("Pulumi's credentials.json with %j names the backend %s", (text, backend) => {
  const home = scratchFolder();
  writeTree(home, { "credentials.json": text });
  process.env = { PULUMI_HOME: home };
  expect(backendOf(scratchFolder())).toBe(backend);
});
