import { awaitCredentials } from "../../components/cluster/credentials";
import { pointAtOwnServer } from "../../components/cluster/kube-vip-lease";
import { base64 } from "../../lib/data";
import { parseDocuments } from "../../lib/yaml";
import { useFakeClock } from "../support/fake-clock";
import { fakeFleet, put } from "../support/fake-fleet";
import { FakeKube } from "../support/fake-kube";
import { rendered } from "../support/stacks";
import { withUpstream } from "../support/suites";

let mockApi;
jest.mock("node:timers/promises");
jest.mock("../../lib/credentials", () => ({
  ...jest.requireActual("../../lib/credentials"),
  connect: async () => mockApi,
}));

const OWN = [
  { name: "KUBERNETES_SERVICE_HOST", value: "127.0.0.1" },
  { name: "KUBERNETES_SERVICE_PORT", value: "6443" },
];
const envOf = (item) => item.spec.template.spec.containers[0].env;
const liveIn = (kube) => kube.store.all("DaemonSet").find(({ metadata }) => metadata.name === "kube-vip");

/** Starts kube-vip from the manifest that a stack's nodes get. */
async function start(kube, name, change?) {
  const { spec } = (await rendered(name)).find(({ kind }) => kind.endsWith("ControlPlane"));
  const { content } = (spec.files ?? spec.spec.files).find(({ path }) => path.endsWith("kube-vip.yaml"));
  const daemonSet = parseDocuments(content, name).find(({ kind }) => kind === "DaemonSet");
  change?.(envOf(daemonSet));
  put(kube, { ...daemonSet, status: { observedGeneration: 1, desiredNumberScheduled: 1, updatedNumberScheduled: 1 } });
  return daemonSet;
}

describe("a new cluster", () => {
  let pauses;
  // The DaemonSet's controller: the old pod goes, and the API with it, and then the new one runs.
  useFakeClock(() => {
    pauses++;
    mockApi.isUp = () => pauses !== 2;
    mockApi.store.patch(liveIn(mockApi), { status: { updatedNumberScheduled: Number(pauses > 2) } });
  });

  test.each(["rke2", "ck8s"])("under %s is handed over once kube-vip uses its own API server", async (distribution) => {
    [mockApi, pauses] = [new FakeKube("c"), 0];
    const before = await start(mockApi, `capm3-${distribution}`);
    const cluster = {
      kind: "Cluster",
      metadata: { name: "c" },
      spec: { controlPlaneEndpoint: { host: "192.0.2.5", port: 6443 } },
      status: { initialization: { infrastructureProvisioned: true, controlPlaneInitialized: true } },
    };
    const data = { "tls.crt": base64("crt"), "tls.key": base64("key") };
    const secrets = ["c-ca", "c-cca"].map((name) => ({ kind: "Secret", metadata: { name }, data }));
    const holder = { get: async () => cluster, list: async (types) => (types === "secrets" ? secrets : [cluster]) };
    await awaitCredentials(holder, { name: "c", infrastructure: "capm3", distribution }, [], { seconds: 60 });
    expect([envOf(liveIn(mockApi)), pauses]).toEqual([[...envOf(before), ...OWN], 3]);
  });
});

test.each([
  ["names a server already", (env) => env.push({ ...OWN[0], value: "192.0.2.9" })],
  ["serves no API", (env) => (env.find(({ name }) => name === "cp_enable").value = "false")],
])("a kube-vip that %s is left alone", async (_, change) => {
  const kube = new FakeKube("c");
  expect(await pointAtOwnServer(kube)).toEqual([]);
  const before = await start(kube, "capo-rke2", change);
  expect([await pointAtOwnServer(kube), envOf(liveIn(kube))]).toEqual([[], envOf(before)]);
});

withUpstream("a cluster that an earlier Coppice built", () => {
  test("gets a warning from status, with the command that ends it", async () => {
    const fleet = await fakeFleet("capo-rke2");
    const findings = async () => (await fleet.status()).clusters[0].findings.filter(({ area }) => area === "kube-vip");
    await start(fleet.kube, "capo-rke2");
    const command = "set env daemonset/kube-vip KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT=6443";
    expect(await findings()).toMatchObject([{ level: "warning", next: expect.stringContaining(command) }]);
    await pointAtOwnServer(fleet.kube);
    expect(await findings()).toEqual([]);
  });
});
