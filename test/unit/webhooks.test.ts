import fs from "node:fs";
import path from "node:path";
import { webhookProbe } from "../../components/cluster-api/probes";
import { newKey, selfSigned } from "../../lib/certificates";
import { lines } from "../../lib/data";
import { PACKAGE_ROOT, scratchFolder, writeTree } from "../../lib/files";
import { object } from "../../lib/objects";
import { attempt } from "../../lib/process";
import { upstream } from "../support/stacks";
import { withUpstream } from "../support/suites";

withUpstream("a release's probe", () => {
  test.each([
    ["cert-manager", ["CertificateRequest"]],
    ["cluster-api", ["Cluster"]],
    ["control-plane-rke2", ["RKE2ControlPlane"]],
    ["clusterctl", []],
  ])("for %s is %j", async (release, kinds) => {
    expect((await upstream(release, webhookProbe)).map(({ kind }) => kind)).toEqual(kinds);
  });
});

test("the step tries again while a stand-in kubectl cannot call the webhook, and ends once that refuses", async () => {
  const folder = scratchFolder();
  const kubectl = lines(
    "#!/bin/sh",
    '[ "$1" = version ] && echo v1.34.3 && exit',
    `echo "$*" >>${folder}/calls`,
    `[ $(wc -l <${folder}/calls) -lt 3 ] && echo 'failed calling webhook "a": connection refused' >&2 && exit 1`,
    `echo 'admission webhook "a" denied the request' >&2; exit 1`,
  );
  writeTree(folder, { kubectl }, 0o755);
  const clientCa = await selfSigned(["c"], [], 1);
  const input = JSON.stringify({
    credentials: { cluster: "c", server: "https://c.invalid", serverCa: "", clientCa, clientKey: newKey() },
    probes: [object("example.net/v1", "Thing", { name: "probe" })],
    timeout: { seconds: 20 },
  });
  const env = { PATH: `${folder}:${process.env.PATH}`, COPPICE_CACHE: folder };
  const step = [path.join(PACKAGE_ROOT, "bin/coppice.js"), "step", "webhooks"];
  expect(await attempt(process.execPath, step, { input, env })).toMatchObject({ code: 0 });
  expect(fs.readFileSync(path.join(folder, "calls"), "utf8").match(/--dry-run=server/g)).toHaveLength(3);
});
