import { mapValues } from "../lib/data";
import { required } from "../lib/errors";
import { run } from "../lib/process";
import { IMAGES, KUBERNETES_MINORS } from "../lib/releases";
import { minorOf } from "../lib/version";
import { goTask, pluginsTask } from "./binaries";
import { type Image, imagesTask, importTask } from "./images";
import { installTask } from "./installs";
import { aptTask, condaTask, rootTask } from "./packages";
import { labPath, sourcePath } from "./paths";
import { hashFolder, type Task } from "./tasks";

/** Debian's etcd, which is not the one that kubeadm picks. */
export const ETCD_TAG = "3.5.16-0";
/** The one that kubeadm 1.34 picks, for the scenarios that ask for it. */
export const NEWER_ETCD_TAG = "3.6.5-0";
/** A stand-in for the last image without etcdutl, with the programs of 3.6.5. */
export const BARE_ETCD_TAG = "3.6.4-0";

/** The Kubernetes versions that conda-forge has. */
export const KUBERNETES = ["v1.34.3", "v1.33.4"];

export const bin = (name: string): string => labPath("bin", name);
export const manager = (name: string, program: string, rest: Partial<Image> = {}): Image => ({
  name,
  files: { manager: bin(program) },
  entrypoint: ["/manager"],
  ...rest,
});

const host = aptTask(
  "the lab",
  "mmdebstrap",
  "debian-archive-keyring",
  "iproute2",
  "iptables",
  "runc",
  "tini",
  "docker-registry",
  "gcc",
  "libc6-dev",
);
// Debian 12's Docker asks for every capability under --privileged, and fails where one is withheld. Debian 13's does not.
const engineRoot = rootTask(
  "engine",
  "extract",
  ["docker.io", "docker-cli", "containerd", "etcd-server", "etcd-client"],
  ["docker", "dockerd", "docker-proxy", "containerd", "containerd-shim-runc-v2", "ctr"],
);
const sshRoot = rootTask("ssh", "essential", ["openssh-server", "sudo"]);
export const baseRoot = rootTask("base", "essential", ["iptables", "conntrack", "ca-certificates", "haproxy", "git"]);
const nodeRoot = rootTask(
  "node-base",
  "apt",
  "systemd systemd-sysv dbus containerd runc iptables iproute2 conntrack containernetworking-plugins ca-certificates mount util-linux ethtool kmod procps".split(
    " ",
  ),
);

const kubernetesPackages = (version: string, programs?: string[]): Task =>
  condaTask(
    version,
    [...["server", "node", "client"].map((part) => `kubernetes-${part}=${version.slice(1)}`), "kubernetes-kind=0.31.0"],
    programs,
  );
const currentPackages = kubernetesPackages("v1.34.3", ["kind", "kubectl", "kubeadm", "kube-apiserver"]);

const CAPI = "sigs.k8s.io/cluster-api";
const clusterApi = goTask(
  "capi",
  8,
  {
    "capi-core": CAPI,
    "capi-bootstrap": `${CAPI}/bootstrap/kubeadm`,
    "capi-kcp": `${CAPI}/controlplane/kubeadm`,
    capd: `${CAPI}/test/infrastructure/docker`,
    clusterctl: `${CAPI}/cmd/clusterctl`,
  },
  { [`${CAPI}/version.gitVersion`]: "v1.13.5", [`${CAPI}/version.gitMajor`]: "1", [`${CAPI}/version.gitMinor`]: "13" },
);
const crictl = goTask("cri", 1.5, { crictl: "sigs.k8s.io/cri-tools/cmd/crictl" });
const ETCD_PROGRAMS = { etcd: "server", etcdctl: "etcdctl", etcdutl: "etcdutl" };
const etcd = goTask(
  "etcd",
  1.5,
  mapValues(ETCD_PROGRAMS, (module) => `go.etcd.io/etcd/${module}/v3`),
);
const coredns = goTask("coredns", 2, { coredns: "." });
const certManager = goTask("certmanager", 3.5, { "cert-manager": "." });
const flux = goTask("flux", 7, {
  "source-controller": "github.com/fluxcd/source-controller",
  "kustomize-controller": "github.com/fluxcd/kustomize-controller",
});
const helm = goTask("helm", 3, { "helm-controller": "github.com/fluxcd/helm-controller" });
const KYVERNO = "github.com/kyverno/kyverno";
const kyverno = goTask(
  "kyverno",
  10,
  {
    kyverno: `${KYVERNO}/cmd/kyverno`,
    "kyverno-background": `${KYVERNO}/cmd/background-controller`,
    "kyverno-init": `${KYVERNO}/cmd/kyverno-init`,
  },
  { [`${KYVERNO}/pkg/version.BuildVersion`]: "v1.19.0" },
);
const rclone = condaTask("rclone", ["rclone=1.73.3"], ["rclone"]);

const PAUSE = "#include <unistd.h>\nint main(void) { for (;;) pause(); }\n";
const pause: Task = {
  name: "Building pause",
  minutes: 0,
  inputs: PAUSE,
  run: () => run("gcc", ["-static", "-O2", "-x", "c", "-o", bin("pause"), "-"], { input: PAUSE }),
};

const under = (folder: string, names: string[], source: (name: string) => string): Record<string, string> =>
  Object.fromEntries(names.map((name) => [`${folder}/${name}`, source(name)]));

const distroless = (name: string, programs: string[], source: (name: string) => string, ...only: string[]): Image => ({
  name,
  from: "lab/base",
  user: 0,
  files: under("usr/local/bin", programs, source),
  only,
});

const IPTABLES = ["/usr/sbin/ip*tables*", "/usr/sbin/conntrack", "/usr/lib/x86_64-linux-gnu/xtables"];

const haproxy: Image = {
  // CAPD writes its configuration with mkdir and cp. The shell is for the flag below.
  ...distroless(
    "lab/haproxy:latest",
    [],
    bin,
    "/usr/sbin/haproxy",
    "/usr/bin/mkdir",
    "/usr/bin/cp",
    "/bin/sh",
    "/usr/local/bin",
    "/usr/local/etc",
  ),
  instructions: [
    // CAPD starts haproxy before it writes a configuration, so the image needs a valid one.
    String.raw`RUN mkdir -p /usr/local/etc/haproxy && printf 'frontend idle\n  bind *:6443\n' >/usr/local/etc/haproxy/haproxy.cfg`,
    // CAPD's configuration asks for 200,000 file descriptors, which needs CAP_SYS_RESOURCE. The flag overrides it.
    String.raw`RUN printf '#!/bin/sh\nexec /usr/sbin/haproxy -n 4000 "$@"\n' >/usr/local/bin/haproxy && chmod +x /usr/local/bin/haproxy`,
  ],
  stopSignal: "SIGUSR1",
};

function kubernetesImages(version: string, packages: Task): Task {
  const tags = required(KUBERNETES_MINORS[minorOf(version)], version);
  const program = (name: string): string => labPath("conda", version, "bin", name);
  const task = imagesTask(
    `Kubernetes ${version}`,
    [packages, baseRoot, nodeRoot, crictl, coredns],
    [
      {
        name: `lab/node:${version}`,
        from: "lab/node-base",
        user: 0,
        files: {
          ".": sourcePath("node"),
          ...under("usr/bin", ["kubeadm", "kubelet", "kubectl"], program),
          "usr/bin/crictl": bin("crictl"),
        },
        instructions: [
          // A console getty can swallow the line that kind and CAPD wait for.
          "RUN systemctl enable kubelet containerd && systemctl mask console-getty getty.target systemd-logind systemd-binfmt" +
            ` && mkdir -p /kind /opt/cni /etc/kubernetes/manifests && cp -a /usr/lib/cni /opt/cni/bin && echo ${version} >/kind/version`,
          "ENV container=docker",
        ],
        stopSignal: "SIGRTMIN+3",
        entrypoint: ["/usr/local/bin/entrypoint", "/sbin/init"],
      },
      ...["kube-apiserver", "kube-controller-manager", "kube-scheduler"].map((name) =>
        distroless(`registry.k8s.io/${name}:${version}`, [name], program),
      ),
      distroless(`registry.k8s.io/kube-proxy:${version}`, ["kube-proxy"], program, ...IPTABLES),
      {
        name: `registry.k8s.io/coredns/coredns:${tags.coredns}`,
        files: { coredns: bin("coredns") },
        entrypoint: ["/coredns"],
        user: 0,
      },
      {
        name: `registry.k8s.io/pause:${tags.pause}`,
        files: { pause: bin("pause") },
        entrypoint: ["/pause"],
        user: 0,
      },
    ],
  );
  return { ...task, inputs: [task.inputs, hashFolder(sourcePath("node"))] };
}

export const currentImages = kubernetesImages("v1.34.3", currentPackages);
export const capo = goTask("capo", 2.5, { capo: "sigs.k8s.io/cluster-api-provider-openstack" });
export const capm3 = goTask("capm3", 2, { capm3: "github.com/metal3-io/cluster-api-provider-metal3" });
export const ipam = goTask("ipam", 0.5, { "metal3-ipam": "github.com/metal3-io/ip-address-manager" });

const previousPackages = kubernetesPackages("v1.33.4");
const fluxImage = (name: string, version: string): Image =>
  manager(`ghcr.io/fluxcd/${name}:${version}`, name, { from: "lab/base", only: [] });
const kyvernoImage = (name: string, program: string): Image =>
  manager(`reg.kyverno.io/kyverno/${name}:v1.19.0`, program);

const tools = [
  host,
  engineRoot,
  currentPackages,
  etcd,
  goTask(
    "pulumi",
    7,
    { pulumi: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi" },
    { "github.com/pulumi/pulumi/sdk/v3/go/common/version.Version": "v3.248.0" },
  ),
  goTask("langhost", 0.5, {
    "nodejs-host": "github.com/pulumi/pulumi/sdk/v3/nodejs/cmd/pulumi-language-nodejs",
  }),
  goTask(
    "k8sprov",
    10,
    { "kubernetes-plugin": "." },
    { "github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version.Version": "4.25.0" },
  ),
  pluginsTask,
  clusterApi,
];

/** What the lab can build, by what it is needed for. */
export const PARTS = {
  cluster: [
    ...tools,
    baseRoot,
    nodeRoot,
    crictl,
    coredns,
    pause,
    certManager,
    flux,
    importTask("base", baseRoot),
    importTask("node-base", nodeRoot),
    imagesTask("HAProxy", [baseRoot], [haproxy]),
    imagesTask(
      "etcd",
      [baseRoot, engineRoot, etcd],
      [
        // Kubernetes' images of etcd 3.5 have no etcdutl.
        distroless(`registry.k8s.io/etcd:${ETCD_TAG}`, ["etcd", "etcdctl"], (name) =>
          labPath("engine", "usr", "bin", name),
        ),
        distroless(`registry.k8s.io/etcd:${NEWER_ETCD_TAG}`, Object.keys(ETCD_PROGRAMS), bin),
        distroless(`registry.k8s.io/etcd:${BARE_ETCD_TAG}`, ["etcd", "etcdctl"], bin),
      ],
    ),
    currentImages,
    imagesTask(
      "Cluster API",
      [clusterApi],
      [
        manager("registry.k8s.io/cluster-api/cluster-api-controller:v1.13.5", "capi-core"),
        manager("registry.k8s.io/cluster-api/kubeadm-bootstrap-controller:v1.13.5", "capi-bootstrap"),
        manager("registry.k8s.io/cluster-api/kubeadm-control-plane-controller:v1.13.5", "capi-kcp"),
        manager("gcr.io/k8s-staging-cluster-api/capd-manager:v1.13.5", "capd", { user: 0 }),
      ],
    ),
    imagesTask(
      "cert-manager",
      [certManager],
      ["controller", "cainjector", "webhook"].map((role) =>
        manager(`quay.io/jetstack/cert-manager-${role}:v1.21.1`, "cert-manager", { entrypoint: ["/manager", role] }),
      ),
    ),
    imagesTask(
      "Flux",
      [flux, baseRoot],
      [fluxImage("source-controller", "v1.9.4"), fluxImage("kustomize-controller", "v1.9.4")],
    ),
  ],
  previousKubernetes: [previousPackages, kubernetesImages("v1.33.4", previousPackages)],
  helm: [helm, imagesTask("Helm", [helm, baseRoot], [fluxImage("helm-controller", "v1.6.3")])],
  kyverno: [
    kyverno,
    imagesTask(
      "Kyverno",
      [kyverno],
      [
        kyvernoImage("kyverno", "kyverno"),
        kyvernoImage("kyvernopre", "kyverno-init"),
        kyvernoImage("background-controller", "kyverno-background"),
      ],
    ),
  ],
  backup: [
    rclone,
    aptTask("backups", "busybox-static"),
    // Upstream's image is Alpine, so here too every shell tool is BusyBox's.
    imagesTask(
      "backups",
      [rclone, baseRoot],
      [
        {
          name: IMAGES.rclone,
          from: "lab/base",
          user: 0,
          files: { "usr/local/bin/rclone": bin("rclone"), "usr/local/bin/busybox": "/bin/busybox" },
          instructions: ["RUN busybox --install -s /usr/local/bin && ln -sf /usr/local/bin/busybox /bin/sh"],
          only: ["/usr/local/bin", "/bin/sh"],
        },
      ],
    ),
  ],
  s3: [condaTask("minio", ["minio-server=2025.01.20.14.49.07"], ["minio"])],
  dex: [goTask("dex", 1, { dex: "." })],
  login: [
    goTask("kubelogin", 2, { "kubectl-oidc_login": "github.com/int128/kubelogin" }),
    aptTask("signing in", "curl", "openssh-client"),
    sshRoot,
    importTask("ssh", sshRoot),
  ],
  git: [aptTask("the Git and proxy servers", "git", "tinyproxy-bin")],
  installed: [rclone, aptTask("packing rclone", "zip"), installTask("tarball")],
  installedFromGit: [installTask("git")],
  api: [
    ...tools,
    rclone,
    aptTask("the tests of user data", "python3-jinja2"),
    condaTask("checkers", ["actionlint=1.7.12", "check-jsonschema=0.35.0"], ["actionlint", "check-jsonschema"]),
    rootTask("cloud-init", "apt", ["cloud-init"]),
    capo,
    capm3,
    ipam,
  ],
} satisfies Record<string, Task[]>;

export type Part = keyof typeof PARTS;
