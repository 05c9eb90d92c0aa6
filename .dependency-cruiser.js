// From the bottom up. A folder imports only from those before it, types included.
const LAYERS = [
  "lib",
  ...[
    "model",
    "resources",
    "cluster",
    "node-annotations",
    "flux",
    "cluster-api",
    "units",
    "etcd-backup",
    "bootstrap-cluster",
    "workload-cluster",
    "management-cluster",
    "plan",
    "drift",
    "platform",
    "recovery",
    "status",
  ].map((folder) => `components/${folder}`),
  "cli",
];

const rule = (name, from, to) => ({ name, severity: "error", from, to });

const PROVIDER = "^components/cluster/(infrastructure|distribution)/[^/]+/";

module.exports = {
  forbidden: [
    ...LAYERS.map((layer, index) =>
      rule(
        "no-import-from-above",
        { path: `^${layer}/` },
        { dependencyTypes: ["local"], pathNot: `^(${LAYERS.slice(0, index + 1).join("|")})/` },
      ),
    ),
    rule("every-folder-has-a-layer", { path: "^components/.+/", pathNot: `^(${LAYERS.join("|")})/` }, {}),
    rule(
      "providers-only-through-their-table",
      { pathNot: [PROVIDER, "^components/(cluster/(infrastructure|distribution)/)?index\\.ts$"] },
      { path: PROVIDER },
    ),
    rule("no-provider-imports-another", { path: `(${PROVIDER})` }, { path: PROVIDER, pathNot: "^$1" }),
    rule("no-cycle-at-run-time", {}, { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } }),
  ],
  options: { tsPreCompilationDeps: true, includeOnly: "^(cli|components|lab|lib|scripts)/" },
};
