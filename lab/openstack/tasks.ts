import fs from "node:fs";
import { readText } from "../../lib/files";
import { run } from "../../lib/process";
import { goTask } from "../binaries";
import { bin, capo, manager } from "../catalogue";
import { startNetwork } from "../engine";
import { imagesTask } from "../images";
import { aptTask, condaTask } from "../packages";
import { GATEWAY, inside, sourcePath } from "../paths";
import type { Task } from "../tasks";
import { configFileOf, connectionTo, pythonEnv, scriptPath, writeConfiguration } from "./configuration";
import { CA_FILE, EMPTY_STATE, PASSWORD, pythonPath, REGION, type Service, statePath, tlsPath, urlOf } from "./layout";

const python = condaTask("openstack", ["python=3.11", "uv"]);

const REQUIREMENTS = sourcePath("openstack", "requirements.txt");
const packages: Task = {
  name: "Python packages for OpenStack",
  minutes: 0.5,
  inputs: [python.inputs, readText(REQUIREMENTS)],
  run: () =>
    run(pythonPath("bin", "uv"), [
      "pip",
      "install",
      "--quiet",
      "--no-deps",
      "--python",
      pythonPath("bin", "python"),
      "-r",
      REQUIREMENTS,
    ]),
};

const certificates: Task = {
  name: "OpenStack's certificates",
  minutes: 0,
  inputs: GATEWAY,
  async run() {
    fs.mkdirSync(tlsPath(), { recursive: true });
    const issue = (name: string, file: string, key: string, ...rest: string[]): Promise<string> =>
      run(pythonPath("bin", "openssl"), [
        ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-days", "3650"],
        ...["-subj", `/CN=${name}`, "-out", file, "-keyout", key, ...rest],
      ]);
    await issue("Lab cloud CA", CA_FILE, tlsPath("ca.key"), "-addext", "keyUsage=critical,keyCertSign");
    // HAProxy looks for the key under this name.
    await issue(
      GATEWAY,
      tlsPath("server.pem"),
      tlsPath("server.pem.key"),
      ...["-CA", CA_FILE, "-CAkey", tlsPath("ca.key")],
      ...["-addext", `subjectAltName=IP:${GATEWAY}`, "-addext", "basicConstraints=CA:FALSE"],
    );
  },
};

const MIGRATIONS: [Service, ...string[]][] = [
  ["keystone", "db_sync"],
  ...["fernet_setup", "credential_setup"].map((verb): [Service, ...string[]] => [
    "keystone",
    verb,
    "--keystone-user=root",
    "--keystone-group=root",
  ]),
  [
    "keystone",
    "bootstrap",
    `--bootstrap-password=${PASSWORD}`,
    `--bootstrap-region-id=${REGION}`,
    `--bootstrap-public-url=${urlOf("keystone")}`,
    `--bootstrap-internal-url=${urlOf("keystone", "internal")}`,
  ],
  ["glance", "db_sync"],
  ["placement", "db", "sync"],
  ["nova", "api_db", "sync"],
  ["nova", "cell_v2", "map_cell0", `--database_connection=${connectionTo("nova-cell0")}`],
  ["nova", "cell_v2", "create_cell", "--name=cell1"],
  ["nova", "db", "sync"],
  ["cinder", "db", "sync"],
];

/** Each start of the cloud begins with a copy of these. They are made in place, because Nova's hold their own paths. */
const databases: Task = {
  name: "OpenStack's databases",
  minutes: 1.5,
  inputs: [packages.inputs, MIGRATIONS, readText(scriptPath("tables.py"))],
  async run() {
    await startNetwork();
    for (const folder of [statePath(), EMPTY_STATE]) fs.rmSync(folder, { recursive: true, force: true });
    writeConfiguration();
    const env = pythonEnv();
    for (const [name, ...args] of MIGRATIONS)
      await run(...inside(pythonPath("bin", `${name}-manage`), "--config-file", configFileOf(name), ...args), { env });
    await run(...inside(pythonPath("bin", "python"), scriptPath("tables.py")), { env });
    fs.renameSync(statePath(), EMPTY_STATE);
  },
};

export const cloudTasks = [python, packages, aptTask("OpenStack's firewall", "nftables"), certificates, databases];

const orc = goTask("orc", 1.5, { orc: "github.com/k-orc/openstack-resource-controller/v2/cmd/manager" });
const occm = goTask("occm", 3, { occm: "k8s.io/cloud-provider-openstack/cmd/openstack-cloud-controller-manager" });

export const controllerTasks = [
  capo,
  orc,
  occm,
  imagesTask(
    "OpenStack",
    [capo, orc, occm],
    [
      manager("registry.k8s.io/capi-openstack/capi-openstack-controller:v0.14.7", "capo"),
      manager("quay.io/orc/openstack-resource-controller:v2.6.0", "orc"),
      {
        name: "registry.k8s.io/provider-os/openstack-cloud-controller-manager:v1.34.1",
        files: { "bin/openstack-cloud-controller-manager": bin("occm") },
      },
    ],
  ),
];
