import { satisfies } from "semver";
import lock from "../../package-lock.json";
import manifest from "../../package.json";

const upTo = (length) => Array.from({ length }, (_, n) => n);
const VERSIONS = upTo(27).flatMap((major) => upTo(25).map((minor) => `${major}.${minor}.0`));

test("every locked package runs on each Node.js that Coppice names, so npm prints no EBADENGINE", () => {
  const named = VERSIONS.filter((version) => satisfies(version, manifest.engines.node));
  expect(named).toEqual(expect.arrayContaining(["20.19.0", "24.0.0"]));
  const unfit = Object.entries(lock.packages).filter(([, { engines }]) =>
    named.some((version) => !satisfies(version, engines?.node ?? "*")),
  );
  expect(unfit.map(([name]) => name)).toEqual([]);
});
