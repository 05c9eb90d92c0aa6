import fc from "fast-check";

export const LONGHORN = {
  "node.longhorn.io/default-disks-config":
    '[ { "path":"/var/lib/longhorn", "allowScheduling":true}, { "name":"fast-ssd-disk", "path":"/mnt/extra", "allowScheduling":false, "storageReserved":10485760, "tags":[ "ssd", "fast" ] }]',
  "node.longhorn.io/default-node-tags": '["fast","storage"]',
};

/** Keys that are prefixes of each other, end in digits, are as long as allowed, or are taken by a label. */
export const AWKWARD_KEYS = [
  "a",
  "a0",
  "a1",
  "a-b",
  "ab",
  "example.net/k",
  "example.net/k0",
  "example.net/k10",
  "example.net/k.x",
  "x".repeat(62),
  `example.net/${"y".repeat(63)}`,
  "node.kubernetes.io/note",
  "kubernetes.io/hostname",
  "taken",
];
export const TAKEN_LABELS = { taken: "dGFrZW4h" };

/** Up to 600 bytes: where a piece ends, where the cut lands on the padding, and where ten pieces no longer do. */
export const BOUNDARIES = [
  ...new Set([
    0,
    1,
    2,
    3,
    472,
    600,
    ...[63, 61].flatMap((piece) =>
      Array.from({ length: 13 }, (_, n) => Math.floor(((n + 1) * piece * 3) / 4)).flatMap((edge) =>
        [-2, -1, 0, 1, 2].map((gap) => edge + gap),
      ),
    ),
  ]),
].filter((length) => length <= 600);

export const annotationSets = fc.dictionary(
  fc.constantFrom(...AWKWARD_KEYS),
  fc.oneof(
    fc.string({ unit: "binary", maxLength: 150, size: "max" }),
    fc.string({ maxLength: 600, size: "max" }),
    fc.constantFrom("", "???", ">>>", "-x", "a\nb\n", "\u0000"),
  ),
  { minKeys: 1, maxKeys: 5, noNullPrototype: true },
);
