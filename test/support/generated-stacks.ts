import fc from "fast-check";
import { AWKWARD_TEXT, BACKUP, CA, secretsNamed, SHIPPED } from "./stacks";

/** Their labels have more than the 1,024 characters that kubeadm's CRDs allow an argument. */
export const FOUR_DISKS = {
  "node.longhorn.io/default-disks-config": JSON.stringify(
    [0, 1, 2, 3].map((n) => ({
      name: `disk${n}`,
      path: `/mnt/longhorn/disk${n}`,
      allowScheduling: true,
      storageReserved: 10737418240,
      tags: ["ssd", "fast"],
    })),
  ),
};

/** Mostly small, and now and then at or just past a limit. */
const size = (...limits) =>
  fc.oneof(
    { weight: 3, arbitrary: fc.integer({ min: 1, max: 3 }) },
    fc.constantFrom(...limits.flatMap((n) => [n - 1, n, n + 1])),
  );
const word = (...limits) => size(...limits).map((length) => "a".repeat(length));
const text = (...limits) =>
  fc
    .tuple(fc.constantFrom("x", "line\n", "é", "{{", AWKWARD_TEXT), size(...limits))
    .map(([unit, length]) => unit.repeat(length).slice(0, length));
const listOf = (item, ...limits) => size(...limits).map((count) => [...Array(count).keys()].map(item));

/** Each setting is there one time in four. */
const some = (shape) =>
  fc.record(
    Object.fromEntries(
      Object.entries(shape).map(([key, value]) => [
        key,
        fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, value),
      ]),
    ),
  );

const node = {
  drainTimeout: fc.constantFrom("0s", "5m", "596523h", "596524h"),
  rolloutAfter: fc.constantFrom("2026-01-31T12:00:00Z", "2026-01-31T12:00:00.5+01:00"),
  nodeLabels: listOf((n) => [`example.net/label-${n}`, n % 2 ? "" : "value"], 45).map(Object.fromEntries),
  nodeAnnotations: fc.oneof(fc.constant(FOUR_DISKS), fc.record({ "example.net/note": text(472, 2000) })),
  kubeletArgs: some({ "max-pods": fc.nat(500), "container-hints": text(1024), "resolv-conf": fc.constant("") }),
  taints: listOf((n) => ({ key: `key-${n}`, value: n % 2 ? "" : undefined, effect: "PreferNoSchedule" }), 100),
  files: fc.oneof(
    fc.tuple(word(507), text(7680, 10_240)).map(([name, content]) => [{ path: `/etc/${name}`, content }]),
    listOf((n) => ({ path: `/etc/${n}`, ...(n % 2 ? { content: "" } : { contentFrom: { secret: "a" } }) }), 199),
  ),
  preCommands: fc.array(text(10_240), { maxLength: 2 }),
  postCommands: listOf((n) => `echo ${n}`, 1000),
  sshKeys: fc.array(
    text(2000).map((comment) => `ssh-ed25519 AAAA ${comment.replaceAll("\n", " ")}`),
    { maxLength: 2 },
  ),
  ntp: fc.record({ servers: listOf((n) => `ntp${n}.example.net`, 100) }),
};

const MACHINES = {
  capd: { image: word(512) },
  capo: {
    flavor: word(255),
    failureDomain: word(256),
    rootVolume: fc.record({ sizeGiB: fc.integer({ min: 1, max: 1_000_000 }) }),
    securityGroups: listOf((n) => ({ name: `group-${n}` }), 50),
    volumes: fc.array(fc.record({ name: fc.constantFrom("a", "b"), sizeGiB: fc.constant(1) }), { maxLength: 2 }),
  },
  capm3: {
    mtu: fc.constantFrom(576, 1280, 9000, 9216),
    image: word(490).map((name) => ({ url: `https://example.net/${name}`, checksum: "0".repeat(64) })),
  },
};

const secretValues = fc.dictionary(
  fc.oneof(fc.constantFrom("a.b", "a[0].b", "a[b]"), word(250)),
  fc.constant({ secret: "a" }),
  { maxKeys: 1 },
);
const unit = fc.oneof(
  fc.record({
    helm: fc.record({
      repository: fc.constantFrom("https://example.net", "oci://example.net/x"),
      chart: word(2048),
      version: fc.constant("1.x"),
    }),
    secretValues,
  }),
  fc.record({
    kustomization: fc.record({
      url: fc.constantFrom("https://example.net/x", "oci://example.net/x"),
      interval: fc.constantFrom("0s", "1h30m"),
    }),
  }),
);

function changesFor(name) {
  const [infrastructure] = name.split("-");
  const machine = { [infrastructure]: some(MACHINES[infrastructure]) };
  const pool = some({ ...node, ...machine, maxUnavailable: fc.nat(2), healthCheck: fc.boolean() });
  return fc.record({
    cluster: some({
      ...node,
      ...machine,
      name: word(36),
      nodeMetadata: fc.constantFrom("labels", "machine"),
      apiServerArgs: some({ "api-audiences": text(1024), profiling: fc.boolean() }),
      endpoint: fc.record({ extraSans: listOf((n) => `api${n}.example.net`, 98) }),
      controlPlane: some({ ...node, schedulable: fc.boolean() }),
      workers: fc.record({ [infrastructure === "capm3" ? "storage" : "default"]: pool }),
      units: fc.dictionary(word(40), unit, { maxKeys: 2 }),
      backup: fc.constant(BACKUP),
    }),
    extraCaCerts: fc.option(
      size(20).map((count) => CA.repeat(count)),
      { nil: undefined },
    ),
    proxies: some({ httpsProxy: fc.constantFrom("http://proxy.example.net:3128", { secret: "b" }) }),
    secrets: fc.constant(secretsNamed("a", "b")),
  });
}

/** A shipped stack's name, and changes to it that crowd around the CRDs' limits. Not all of them are valid. */
export const changedStacks = fc.constantFrom(...SHIPPED).chain((name) => fc.tuple(fc.constant(name), changesFor(name)));
