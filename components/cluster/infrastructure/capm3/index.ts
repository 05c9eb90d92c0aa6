import { type Data, dig, nonEmpty, sortedEntries } from "../../../../lib/data";
import { required } from "../../../../lib/errors";
import { edit, type KubeObject, MOVE_LABEL, object, secret, withLabels } from "../../../../lib/objects";
import { proxyAccess } from "../../../../lib/pod-access";
import { type Reveal, usernameAndPassword } from "../../../../lib/secrets";
import { API_PORT, poolsOf } from "../../../model/cluster";
import { type Infrastructure, INFRASTRUCTURE_GROUP } from "../../../model/infrastructure";
import { withInPlaceFields } from "../../templates";
import { check } from "./checks";
import { checkTogether } from "./checks-together";
import { keepsDisks, reusesDisks } from "./disks";
import { MAINTENANCE, RUNS_IRONIC, shortfall, UNCLAIMABLE } from "./fleet";
import { inventory } from "./inventory";
import { IRONIC, IRONIC_PORTS, IRONIC_VERSION, ironicObjects, ironicPoolsOf, useIronicObject } from "./ironic";
import { lifecycle, PAUSED } from "./lifecycle";
import { virtualIpInterface } from "./links";
import { ipPools, networkData } from "./network-data";
import { releases } from "./releases";
import { fateOfData, review } from "./review";
import { type Capm3, hostsOf, type Machine, machineSettings, type Own, settings } from "./settings";

const API = `${INFRASTRUCTURE_GROUP}/v1beta2`;
const IRONIC_OPERATOR = "ironic-standalone-operator";

const hostObjects = (cluster: Capm3, reveal: Reveal): KubeObject[] =>
  hostsOf(cluster).flatMap(({ name, bmc, bootMac, bootMode, rootDeviceHints, labels, maintenance, wipe }) => [
    secret(
      { name: `${name}-bmc`, namespace: cluster.name },
      usernameAndPassword(required(bmc?.credentials, "bmc.credentials"), reveal),
    ),
    // `online` is required, but CAPM3 owns it from then on: the component does not manage it after creation.
    object(
      "metal3.io/v1alpha1",
      "BareMetalHost",
      { name, namespace: cluster.name, labels, annotations: maintenance ? { [UNCLAIMABLE]: MAINTENANCE } : undefined },
      {
        spec: {
          online: true,
          bootMACAddress: bootMac,
          bootMode,
          rootDeviceHints,
          automatedCleaningMode: wipe === false ? "disabled" : undefined,
          bmc: {
            address: required(bmc?.address, "bmc.address"),
            credentialsName: `${name}-bmc`,
            disableCertificateVerification: bmc?.verifyTls === false || undefined,
          },
        },
      },
    ),
  ]);

/** An idle host may have a node on its root disk: the lost cluster's, or one that was made after the snapshot. */
function keepIdleOff(host: KubeObject): Data {
  const uses = ["consumerRef", "image", "customDeploy", "externallyProvisioned"];
  return uses.some((field) => dig(host, "spec", field)) ? {} : { spec: { online: false } };
}

/** Has clusterctl move every host, spare ones too, with what each owns. */
function moveHosts(objects: KubeObject[]): KubeObject[] {
  const labels = {
    "baremetalhosts.metal3.io": { [MOVE_LABEL]: "", [`${MOVE_LABEL}-hierarchy`]: "" },
    "hardwaredata.metal3.io": { [MOVE_LABEL]: "" },
  };
  return Object.entries(labels).reduce(
    (all, [name, added]) =>
      edit(all, "CustomResourceDefinition", name, (crd) => Object.assign(crd, withLabels(crd, added))),
    objects,
  );
}

/** Machines are bare-metal hosts, which Ironic boots through their BMCs. */
export const capm3: Infrastructure<Own, Machine> = {
  releases,
  clusterKind: "Metal3Cluster",
  settings,
  machineSettings,
  // There is rarely a spare host to surge onto, and a server takes long to boot.
  defaults: { disposable: false, maxSurge: 0, nodeStartupSeconds: 5400, unhealthySeconds: 1800 },
  runsCloudInit: true,
  // Ironic runs there, on the host's network.
  privilegedNamespaces: ["baremetal-operator-system"],
  nodeIdentity: { name: "{{ ds.meta_data.name }}", labels: { "metal3.io/uuid": "{{ ds.meta_data.uuid }}" } },
  lifecycle,
  subnets: ({ networks = {} }) => sortedEntries(networks).map(([, { subnet }]) => subnet),
  check,
  checkTogether,
  review,
  fateOfData,
  inventory,
  shortfall,
  reusesDisks,
  virtualIpInterface,
  services: ironicObjects,
  serviceOperator: IRONIC_OPERATOR,
  serviceNamespace: IRONIC.namespace,
  kinds: {
    // CAPM3 powers a host on and off.
    BareMetalHost: {
      movesAlone: true,
      isPruned: true,
      deletesSlowly: true,
      pausedBy: PAUSED,
      controllerFields: ["spec.online"],
      inRecovery: keepIdleOff,
    },
    HardwareData: { movesAlone: true },
    IPPool: { isPruned: true },
  },
  references: { dataTemplate: "Metal3DataTemplate" },
  causes: [[/dataTemplate\.networkData/, "the machines' network"]],
  writtenHosts: (block) => dig(block, "hosts"),
  // Ironic's operator hands these to the container that downloads the ramdisk.
  access: (release, { proxy, reveal }) =>
    release === IRONIC_OPERATOR
      ? [proxyAccess(releases[release]?.namespace ?? "", proxy, reveal, (name) => `IPA_${name.toUpperCase()}`)]
      : [],
  adapt: (release, objects) => (release === "baremetal-operator" ? moveHosts(useIronicObject(objects)) : objects),

  cluster: (cluster, reveal) => ({
    object: object(
      API,
      "Metal3Cluster",
      { name: cluster.name, namespace: cluster.name },
      {
        spec: { controlPlaneEndpoint: { host: cluster.endpoint.address, port: API_PORT }, cloudProviderEnabled: false },
      },
    ),
    support: [...hostObjects(cluster, reveal), ...ipPools(cluster)],
  }),

  machineTemplate(cluster, pool) {
    const { objectName, machine } = pool;
    const metadata = { name: objectName, namespace: cluster.name };
    const { url, checksum, format } = required(machine.image, "capm3.image");
    const spec = {
      image: {
        url,
        checksum,
        checksumType: /^[0-9a-f]{128}$/.test(checksum) ? ("sha512" as const) : ("sha256" as const),
        diskFormat: format,
      },
      hostSelector: nonEmpty({ matchLabels: nonEmpty(machine.hostSelector ?? {}) }),
      dataTemplate: { name: objectName },
    };
    const metaData = {
      objectNames: ["name", "local-hostname", "local_hostname"].map((key) => ({ key, object: "machine" as const })),
    };
    const annotations = ironicPoolsOf(cluster).includes(pool) ? { [RUNS_IRONIC]: "true" } : undefined;
    const template = object(
      API,
      "Metal3MachineTemplate",
      { ...metadata, annotations },
      { spec: { template: { spec } } },
    );
    return {
      template: keepsDisks(cluster, pool)
        ? withInPlaceFields(template, { nodeReuse: true, "template.spec.automatedCleaningMode": "disabled" })
        : template,
      support: [
        object(API, "Metal3DataTemplate", metadata, {
          spec: { clusterName: cluster.name, metaData, networkData: networkData(cluster, pool) },
        }),
      ],
    };
  },

  kindNode: ({ own }) => ({
    extraPortMappings: IRONIC_PORTS.map((port) => ({
      containerPort: port,
      hostPort: port,
      listenAddress: own.ironic?.bootstrapAddress,
    })),
  }),

  downloads(cluster) {
    const ramdisk = cluster.own.ironic?.ramdisk;
    return {
      images: [
        `ironic:release-${IRONIC_VERSION}`,
        "keepalived:latest",
        ...(ramdisk ? [] : ["ironic-ipa-downloader:latest"]),
      ].map((name) => `quay.io/metal3-io/${name}`),
      other: [
        ...poolsOf(cluster).map(({ machine }) => `OS image ${machine.image?.url ?? ""}`),
        ...(ramdisk
          ? Object.values(ramdisk).map((url) => `Ironic ramdisk ${url}`)
          : [
              "Ironic ramdisk https://tarballs.opendev.org/openstack/ironic-python-agent/dib/ (serve a copy, and set capm3.ironic.ramdisk)",
            ]),
      ],
    };
  },
};
