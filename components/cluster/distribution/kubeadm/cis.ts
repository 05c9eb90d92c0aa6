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
};

export const CIS_SCHEDULER_ARGS = { profiling: "false" };
export const CIS_CONTROLLER_ARGS = { profiling: "false", "terminated-pod-gc-threshold": "1000" };

/** kubeadm and the packages leave these readable by all. */
export const CIS_PERMISSIONS =
  "chmod 600 /var/lib/kubelet/config.yaml $(systemctl show kubelet --value -p FragmentPath -p DropInPaths)";
