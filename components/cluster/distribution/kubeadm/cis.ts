// What the CIS Kubernetes Benchmark asks for beyond kubeadm's defaults.
import type { CisProfile } from "../../../model/distribution";

const CIPHERS = ["ECDSA", "RSA"].flatMap((key) =>
  ["AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305"].map((cipher) => `TLS_ECDHE_${key}_WITH_${cipher}`),
);

export const cis: CisProfile = {
  apiServerArgs: {
    profiling: "false",
    "service-account-extend-token-expiration": "false",
    "tls-cipher-suites": CIPHERS.join(),
  },
  kubeletConfig: {
    protectKernelDefaults: true,
    seccompDefault: true,
    podPidsLimit: 16_384,
    tlsCipherSuites: CIPHERS,
  },
  // With protectKernelDefaults, the kubelet refuses to start on other values, where it would otherwise set these.
  sysctls: {
    "kernel.keys.root_maxbytes": "25000000",
    "kernel.keys.root_maxkeys": "1000000",
    "kernel.panic": "10",
    "kernel.panic_on_oops": "1",
    "vm.overcommit_memory": "1",
    "vm.panic_on_oom": "0",
  },
};

export const CIS_SCHEDULER_ARGS = { profiling: "false" };
export const CIS_CONTROLLER_ARGS = { profiling: "false", "terminated-pod-gc-threshold": "1000" };

/** kubeadm and the packages leave these readable by all. */
export const CIS_PERMISSIONS =
  "chmod 600 /var/lib/kubelet/config.yaml $(systemctl show kubelet --value -p FragmentPath -p DropInPaths)";
