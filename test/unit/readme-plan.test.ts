import fs from "node:fs";
import path from "node:path";
import { planMarkdown } from "../../components/plan/markdown";
import { PACKAGE_ROOT } from "../../lib/files";
import { planFor } from "../support/plans";

test("the README's plan is what Coppice prints", async () => {
  const cluster = {
    workers: { storage: { kubeletArgs: { "max-pods": 200 } } },
    units: { longhorn: { namespace: "storage" } },
  };
  const printed = planMarkdown("capm3-kubeadm", await planFor("capm3-kubeadm", {}, { cluster }));
  const readme = fs.readFileSync(path.join(PACKAGE_ROOT, "README.md"), "utf8");
  const [, quoted] = /^(> ## Coppice plan for .*\n(?:>.*\n)+)/m.exec(readme);
  const linesOf = (text) => text.split("\n").filter((line) => line.trim() !== "");
  expect(linesOf(quoted.replace(/^> ?/gm, ""))).toEqual(linesOf(printed));
});
