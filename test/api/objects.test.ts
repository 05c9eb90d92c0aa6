import { bootstrapFlux } from "../../components/bootstrap-cluster/objects";
import { referencedKind } from "../../components/cluster/infrastructure";
import { serviceObjects } from "../../components/cluster-api/objects";
import { lastDue } from "../../lib/cron";
import { isData, merge } from "../../lib/data";
import { componentOf, idOf, isCrd } from "../../lib/objects";
import { placeholders, revealFrom } from "../../lib/secrets";
import { noUpstream } from "../../lib/upstream";
import { update } from "../support/fleet";
import {
  BACKUP,
  CA,
  config,
  everything,
  find,
  rendered,
  secretsNamed,
  secured,
  SHIPPED,
  stackOf,
  upstream,
} from "../support/stacks";
import { ApiServer } from "./api-server";

const server = new ApiServer();
const uniqueObjects = (objects) => [...new Map(objects.map((item) => [idOf(item), item])).values()];
const accept = (objects) =>
  server.kube.apply(
    objects.filter((item) => !isCrd(item)),
    { dryRun: true, strict: true },
  );
let shipped;

beforeAll(async () => {
  shipped = uniqueObjects((await Promise.all(SHIPPED.map((name) => rendered(name, {}, upstream)))).flat());
  await server.start("api");
  await server.install([...shipped, { apiVersion: "v1", kind: "Namespace", metadata: { name: "edge" } }], true);
});
afterAll(() => server.stop());

/** Every reference in a spec, as the kind and the name that it points to. */
function referencesIn(value, key = "") {
  if (Array.isArray(value)) return value.flatMap((item) => referencesIn(item, key));
  if (typeof value === "string") {
    const kind = {
      credentialsName: "Secret",
      ipAddressFromIPPool: "IPPool",
      networkRef: "Network",
      floatingNetworkRef: "Network",
      subnetRef: "Subnet",
      portRef: "Port",
      clusterName: "Cluster",
    }[key];
    return kind ? [[kind, value]] : [];
  }
  // A chart's values mean what the chart says.
  if (!isData(value) || key === "values") return [];
  const isSecret =
    /^(secret|identityRef|authSecret|s3CredentialSecret|endpointCAsecret|secretRef|certSecretRef|secretKeyRef|cloudCredentialsRef)$/.test(
      key,
    );
  const kind = isSecret
    ? "Secret"
    : key === "customHAProxyConfigTemplateRef"
      ? "ConfigMap"
      : referencedKind(key, value);
  const name = value.name ?? value.secretName;
  return [
    ...(kind && name ? [[kind, name, value.key]] : []),
    ...Object.entries(value).flatMap(([inner, item]) => referencesIn(item, inner)),
  ];
}

function expectResolved(objects) {
  const references = objects.flatMap((item) => referencesIn(item.spec).map((reference) => [item, ...reference]));
  const dangling = references.filter(
    ([from, kind, name, key]) =>
      !objects.some(
        (item) =>
          item.kind === kind &&
          item.metadata.name === name &&
          item.metadata.namespace === from.metadata.namespace &&
          (!key || key in item.stringData),
      ),
  );
  expect(references.length).toBeGreaterThan(2);
  expect(dangling.map(([from, kind, name]) => `${idOf(from)} -> ${kind} ${name}`)).toEqual([]);
}

const spareHosts = Object.fromEntries(
  ["control-plane", "storage"].map((role, n) => [
    `spare-${n}`,
    { bootMac: `52:54:00:00:01:0${n}`, bmc: { address: `redfish-virtualmedia://192.0.2.2${n}/x` }, labels: { role } },
  ]),
);
const matrix = SHIPPED.flatMap((name) =>
  (name.endsWith("ck8s") ? ["ubuntu"] : ["ubuntu", "suse"]).flatMap((os) =>
    [
      [1, 1],
      [3, 1],
      [3, 0],
    ].map(([replicas, maxSurge]) => [name, os, replicas, maxSurge]),
  ),
);

test.each(matrix)(
  "%s on %s, with %i control plane machines and maxSurge %i, is accepted and whole",
  async (name, os, replicas, maxSurge) => {
    const workers = Object.fromEntries(
      Object.keys(config(name).cluster.workers ?? {}).map((pool) => [pool, { maxSurge }]),
    );
    const cluster = {
      os,
      controlPlane: { replicas, maxSurge },
      workers,
      ...(!name.endsWith("ck8s") && { backup: BACKUP }),
      ...(name.startsWith("capd") && { capd: { image: "example.net/node:1" } }),
      ...(name.startsWith("capm3") && {
        capm3: { hosts: name.endsWith("ck8s") ? { "spare-0": spareHosts["spare-0"] } : spareHosts },
      }),
    };
    const objects = await rendered(name, merge(everything(!name.startsWith("capd")), { cluster }));
    await accept(objects);
    expectResolved(objects);
  },
);

test.each([
  [
    "a virtual IP with a floating IP, under kubeadm",
    "capo-kubeadm",
    { endpoint: { type: "virtualIp", address: "192.168.10.5" }, capo: { network: { name: "mgmt", dnsServers: null } } },
  ],
  [
    "Octavia on a fixed address, under rke2",
    "capo-rke2",
    { endpoint: { type: "loadBalancer" }, capo: { loadBalancerProvider: "ovn" } },
  ],
  [
    "every OpenStack machine setting",
    "capo-rke2",
    {
      capo: {
        image: { name: null, id: "0b6f1f3e-5c1a-4c5e-9d0a-3f1c2b4a5d6e" },
        keyPair: "ops",
        ca: CA,
        controlPlaneFailureDomains: ["a", "b"],
        securityGroups: [{ name: "ssh" }],
      },
      workers: {
        default: {
          capo: {
            failureDomain: "a",
            serverGroup: { name: "spread" },
            rootVolume: { sizeGiB: 40, type: "ssd" },
            volumes: [{ name: "data", sizeGiB: 100 }],
          },
        },
      },
    },
  ],
  [
    "RKE2's own backup fields",
    "capo-rke2",
    { rke2: { airGapped: true, backupConfig: { snapshotName: "x", directory: "/snapshots", retention: 7 } } },
  ],
  [
    "a bond, a VLAN and a local ramdisk, under kubeadm",
    "capm3-rke2",
    {
      distribution: "kubeadm",
      version: "v1.34.3",
      capm3: { ironic: { ramdisk: { kernel: "https://x.example.net/k", initramfs: "https://x.example.net/i" } } },
    },
  ],
  [
    "labels and annotations through the Machine",
    "capm3-ck8s",
    { nodeMetadata: "machine", nodeLabels: { a: "b" }, nodeAnnotations: { c: "d" }, network: { cni: "none" } },
  ],
])("%s is accepted and whole", async (_, name, cluster) => {
  const objects = await rendered(name, { cluster });
  await accept(objects);
  expectResolved(objects);
});

test.each(SHIPPED)("%s with every security setting and all node tuning is accepted and whole", async (name) => {
  const objects = await rendered(name, secured(name));
  await accept(objects);
  expectResolved(objects);
});

test.each(SHIPPED)("%s is accepted and whole while a hold keeps its old pools and their secret files", async (name) => {
  const options = { name, secrets: null };
  const files = [{ path: "/etc/hidden", contentFrom: { secret: "a" } }];
  const first = await update(undefined, { cluster: { files }, secrets: secretsNamed("a") }, options);
  const { objects, plan } = await update(first, merge(secured(name), { cluster: { hold: true } }), options);
  expect(plan.pending).not.toEqual([]);
  await accept(objects);
  expectResolved(objects);
});

test("every upstream object is accepted as Coppice adapts it, in both clusters", async () => {
  const stack = stackOf("capm3-kubeadm", everything());
  await accept(shipped.filter((item) => !componentOf(item) && !item.webhooks));
  await accept(
    (await rendered("capo-kubeadm", everything(), upstream)).filter(({ kind }) =>
      /^(Deployment|DaemonSet)$/.test(kind),
    ),
  );
  await accept([
    ...(await bootstrapFlux(stack, upstream, placeholders)),
    ...serviceObjects([stack.management], "kind"),
  ]);
});

test("each kind of source and unit is accepted, in the management and in a workload cluster", async () => {
  const secret = { secret: "a" };
  const reveal = revealFrom({ a: "user:password" });
  const units = {
    git: {
      kustomization: {
        url: "ssh://git@example.net/x",
        identity: secret,
        knownHosts: "host key",
        tag: "v1",
        sops: secret,
      },
      values: { a: 1 },
      secretValues: { b: secret },
    },
    oci: { kustomization: { url: "oci://example.net/x", token: secret, ca: CA, semver: "1.x" }, dependsOn: ["git"] },
    chart: {
      helm: { repository: "oci://example.net/c", chart: "c", version: "1.0.0", credentials: secret, ca: CA },
      secretValues: { "a.b[0]": secret },
      dependsOn: ["oci"],
    },
  };
  const flux = {
    sync: { url: "https://example.net/x", token: secret, commit: "a".repeat(40) },
    allowNamespaces: ["x"],
  };
  const objects = await rendered("capd", { cluster: { units }, flux, secrets: secretsNamed("a") }, noUpstream, reveal);
  await accept(objects);
  expectResolved(objects);
  await accept(
    (
      await rendered(
        "capd",
        {
          workloadClusters: { edge: { infrastructure: "capd", units } },
          secrets: secretsNamed("a"),
        },
        noUpstream,
        reveal,
      )
    ).filter(({ metadata }) => metadata.namespace === "edge"),
  );
});

test("the check can fail: an unknown field is refused, and so is what only a real webhook knows", async () => {
  const plane = find(await rendered("capo-kubeadm"), "KubeadmControlPlane");
  await expect(accept([merge(plane, { spec: { rolloutStrategy: {} } })])).rejects.toThrow(
    ".spec.rolloutStrategy: field not declared in schema",
  );
  await expect(accept([merge(plane, { spec: { replicas: 2 } })])).rejects.toThrow("cannot be an even number");
});

test.each([
  "0 */6 * * *",
  "@daily",
  "@every 90m",
  "? ? ? ? ?",
  "5/10 * * * *",
  "0 0 1 JAN mon-FRI",
  "0 0 * * 0,6",
  "1-59/2 0-23 1-31 1-12 0-6",
  "0 0 * * 7",
  "* * * *",
  "0 0 0 * * *",
  "60 * * * *",
  "0 0 L * *",
  "H * * * *",
  "*/0 * * * *",
  "5-1 * * * *",
  "TZ=UTC 0 0 * * *",
  "@reboot",
  "0 0 0 * *",
  "0 0 * 13 *",
])("Coppice and Kubernetes agree on the schedule %s", async (schedule) => {
  const job = find(await rendered("capd", { cluster: { backup: BACKUP }, secrets: secretsNamed("a", "b") }), "CronJob");
  const verdict = (attempt) =>
    attempt().then(
      () => "accepted",
      () => "refused",
    );
  expect(await verdict(async () => lastDue(schedule, new Date()))).toBe(
    await verdict(() => accept([merge(job, { spec: { schedule } })])),
  );
});
