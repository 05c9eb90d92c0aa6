import path from "node:path";
import { writeTree } from "../../lib/files";
import { configMap } from "../../lib/objects";
import { run } from "../../lib/process";
import { toYaml } from "../../lib/yaml";

/** Has a Git server serve, under /files, the chart `demo` 1.0.0: a ConfigMap that holds the value `auth.password`. */
export async function publishChart(git) {
  const files = path.join(git.folder, "files");
  writeTree(files, {
    "demo/Chart.yaml": toYaml({ apiVersion: "v2", name: "demo", version: "1.0.0" }),
    "demo/templates/values.yaml": toYaml(configMap({ name: "demo" }, { password: "{{ .Values.auth.password }}" })),
    "index.yaml": toYaml({
      apiVersion: "v1",
      entries: { demo: [{ apiVersion: "v2", name: "demo", version: "1.0.0", urls: ["demo.tgz"] }] },
    }),
  });
  await run("tar", ["-czf", "demo.tgz", "demo"], { cwd: files });
}
