import path from "node:path";
import { PACKAGE_ROOT } from "../../lib/files";
import { attempt } from "../../lib/process";
import { withUpstream } from "../support/suites";

withUpstream("the generated types", () => {
  // The generator's formatter imports ES modules, which Jest cannot load.
  test("are those of the pinned CRDs", async () => {
    const script = path.join(PACKAGE_ROOT, "dist/scripts/crd-types.js");
    expect(await attempt(process.execPath, [script, "--check"])).toMatchObject({ code: 0, stderr: "" });
  }, 120_000);
});
