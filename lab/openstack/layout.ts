// Where the cloud's files are, and what it holds when it has just started.
import { toYaml } from "../../lib/yaml";
import { GATEWAY, labPath } from "../paths";

export const pythonPath = (...parts: string[]): string => labPath("conda", "openstack", ...parts);
/** The running cloud's configuration and databases. */
export const statePath = (...parts: string[]): string => labPath("openstack", "state", ...parts);
export const EMPTY_STATE = labPath("openstack", "empty");
export const tlsPath = (...parts: string[]): string => labPath("openstack", "tls", ...parts);
export const CA_FILE = tlsPath("ca.pem");

/** Each listens on the loopback for the others, and behind TLS on the gateway for everyone else. */
export const SERVICES = {
  keystone: { type: "identity", port: 5001, path: "/v3" },
  glance: { type: "image", port: 9292, path: "" },
  placement: { type: "placement", port: 8778, path: "" },
  neutron: { type: "network", port: 9696, path: "" },
  cinder: { type: "block-storage", port: 8776, path: "/v3" },
  octavia: { type: "load-balancer", port: 9876, path: "" },
  nova: { type: "compute", port: 8774, path: "/v2.1" },
};
export type Service = keyof typeof SERVICES;
export const SERVICE_NAMES = Object.keys(SERVICES) as Service[];

export const urlOf = (name: Service, side: "public" | "internal" = "public"): string =>
  `${side === "public" ? `https://${GATEWAY}` : "http://127.0.0.1"}:${SERVICES[name].port}${SERVICES[name].path}`;

export const REGION = "RegionOne";
/** Of both users, each of whom has a project of the same name. Nothing outside the lab can reach the cloud. */
export const PASSWORD = "lab-password";
export type User = "admin" | "tenant";

export const SEED = {
  image: "ubuntu-2404-kube-v1.34.3",
  flavors: [
    { name: "m1.medium", vcpus: 2, ram: 4096, disk: 40 },
    { name: "m1.large", vcpus: 4, ram: 8192, disk: 80 },
    { name: "m1.xlarge", vcpus: 8, ram: 16384, disk: 160 },
  ],
  external: { name: "public", cidr: "203.0.113.0/24", gateway: "203.0.113.1" },
  floatingIps: ["203.0.113.10", "203.0.113.11", "203.0.113.12"],
  /** The name is also its subnet's and its router's. */
  network: { name: "tenant", cidr: "192.168.30.0/24" },
  keyPair: "lab",
  volumeType: "fast",
};

export const cloudsYaml = (user: User = "tenant"): string =>
  toYaml({
    clouds: {
      openstack: {
        region_name: REGION,
        auth: {
          auth_url: urlOf("keystone"),
          username: user,
          password: PASSWORD,
          project_name: user,
          user_domain_name: "Default",
          project_domain_name: "Default",
        },
      },
    },
  });
