import { minVersion, satisfies } from "semver";
import lock from "../../package-lock.json";
import manifest from "../../package.json";

test("every locked package runs on the oldest Node.js that Coppice names, so npm prints no EBADENGINE", () => {
  const oldest = minVersion(manifest.engines.node);
  const unfit = Object.entries(lock.packages).filter(([, { engines }]) => !satisfies(oldest, engines?.node ?? "*"));
  expect(unfit.map(([name]) => name)).toEqual([]);
});
