import fs from "node:fs";
import { lines, merge } from "../../lib/data";
import { writeAtomically } from "../../lib/files";
import { CONFIG_DRIVE, MACHINE_IMAGE } from "../machine-image";
import { GATEWAY, labPath, sourcePath } from "../paths";
import {
  CA_FILE,
  cloudsYaml,
  PASSWORD,
  pythonPath,
  REGION,
  SEED,
  type Service,
  SERVICE_NAMES,
  SERVICES,
  statePath,
  tlsPath,
  urlOf,
} from "./layout";

type Section = Record<string, string | number | boolean>;
type Ini = Record<string, Section>;

const AUTH = {
  auth_type: "password",
  auth_url: urlOf("keystone", "internal"),
  username: "admin",
  password: PASSWORD,
  project_name: "admin",
  user_domain_id: "default",
  project_domain_id: "default",
  region_name: REGION,
};

export const connectionTo = (name: string): string => `sqlite:///${statePath(name)}.db?timeout=60`;
const database = (name: string): Section => ({ connection: connectionTo(name), sqlite_synchronous: false });

const common = (name: Service): Ini => ({
  DEFAULT: { host: "lab", transport_url: "fake:/", state_path: statePath(name), log_options: false, use_stderr: true },
  database: database(name),
  oslo_concurrency: { lock_path: statePath("lock") },
  keystone_authtoken: { ...AUTH, interface: "internal", www_authenticate_uri: urlOf("keystone") },
});

/** Policies are the defaults, and so are the quotas that are not named. */
const OWN: Record<Service, Ini> = {
  keystone: {
    fernet_tokens: { key_repository: statePath("keystone", "fernet") },
    fernet_receipts: { key_repository: statePath("keystone", "fernet") },
    credential: { key_repository: statePath("keystone", "credential") },
    identity: { password_hash_rounds: 4 },
    token: { expiration: 86400 },
    cache: { enabled: true, backend: "oslo_cache.dict" },
  },
  glance: {
    DEFAULT: { enabled_backends: "file:file" },
    glance_store: { default_backend: "file" },
    file: { filesystem_store_datadir: statePath("glance", "images") },
    os_glance_staging_store: { filesystem_store_datadir: statePath("glance", "staging") },
    os_glance_tasks_store: { filesystem_store_datadir: statePath("glance", "tasks") },
    paste_deploy: { flavor: "keystone" },
  },
  placement: { placement_database: database("placement") },
  neutron: {
    DEFAULT: {
      core_plugin: "ml2",
      service_plugins: "router",
      api_paste_config: pythonPath("etc", "neutron", "api-paste.ini"),
      rpc_workers: 0,
      dhcp_agent_notification: false,
      router_auto_schedule: false,
      notify_nova_on_port_status_changes: false,
      notify_nova_on_port_data_changes: false,
    },
    ml2: {
      type_drivers: "local,flat",
      project_network_types: "local",
      mechanism_drivers: "lab",
      extension_drivers: "port_security",
    },
  },
  nova: {
    DEFAULT: {
      my_ip: GATEWAY,
      compute_driver: "lab.Driver",
      vif_plugging_timeout: 0,
      block_device_allocate_retries_interval: 1,
      // On a busy machine a late heartbeat does not mean that the only hypervisor is down.
      service_down_time: 600,
    },
    api_database: database("nova-api"),
    vnc: { enabled: false },
    quota: { instances: 10, cores: 48, ram: 98304 },
    placement: AUTH,
    neutron: AUTH,
    cinder: { ...AUTH, os_region_name: REGION, catalog_info: "block-storage::internalURL" },
    service_user: { ...AUTH, send_service_user_token: true },
  },
  cinder: {
    DEFAULT: {
      my_ip: GATEWAY,
      api_paste_config: pythonPath("etc", "cinder", "api-paste.ini"),
      resource_query_filters_file: pythonPath("etc", "cinder", "resource_filters.json"),
      enabled_backends: "lab",
      scheduler_driver_init_wait_time: 1,
      service_down_time: 600,
      verify_glance_signatures: "disabled",
    },
    lab: { volume_driver: "lab_cinder.Driver" },
    nova: AUTH,
  },
  octavia: {
    api_settings: { enabled_provider_drivers: "amphora:HAProxy,ovn:HAProxy" },
    controller_worker: { network_driver: "allowed_address_pairs_driver" },
    certificates: { cert_manager: "noop_cert_manager" },
    quotas: { default_load_balancer_quota: 5 },
    service_auth: AUTH,
    neutron: AUTH,
  },
};

export const configFileOf = (name: Service): string =>
  statePath(name, `${name === "glance" ? "glance-api" : name}.conf`);
export const PROXY_CONFIG = statePath("haproxy.cfg");

const toIni = (ini: Ini): string =>
  lines(
    ...Object.entries(ini).flatMap(([name, section]) => [
      `[${name}]`,
      ...Object.entries(section).map(([key, value]) => `${key}=${String(value)}`),
    ]),
  );

const proxyConfig = (): string =>
  lines(
    "defaults",
    "mode http",
    "option http-server-close",
    ...["connect", "client", "server"].map((side) => `timeout ${side} 5m`),
    ...Object.entries(SERVICES).flatMap(([name, { port }]) => [
      `listen ${name}`,
      `bind ${GATEWAY}:${port} ssl crt ${tlsPath("server.pem")}`,
      "http-request set-header X-Forwarded-Proto https",
      `server ${name} 127.0.0.1:${port}`,
    ]),
  );

export function writeConfiguration(): void {
  for (const name of SERVICE_NAMES) writeAtomically(configFileOf(name), toIni(merge(common(name), OWN[name]) as Ini));
  fs.copyFileSync(pythonPath("etc", "glance", "glance-api-paste.ini"), statePath("glance", "glance-api-paste.ini"));
  for (const name of ["neutron", "nova", "cinder"])
    fs.copyFileSync(pythonPath("etc", name, "api-paste.ini"), statePath(name, "api-paste.ini"));
  writeAtomically(PROXY_CONFIG, proxyConfig());
  writeAtomically(statePath("clouds.yaml"), cloudsYaml());
}

const LIBRARIES = labPath("base", "usr", "lib", "x86_64-linux-gnu");
/** The base file system's HAProxy, with that system's own libraries. */
export const HAPROXY = [
  `${LIBRARIES}/ld-linux-x86-64.so.2`,
  ...["--library-path", LIBRARIES, labPath("base", "usr", "sbin", "haproxy")],
  ...["-db", "-n", "500"],
];

export const scriptPath = (name = ""): string => sourcePath("openstack", "services", name);

export const pythonEnv = (): NodeJS.ProcessEnv => ({
  ...Object.fromEntries(SERVICE_NAMES.map((name) => [`OS_${name.toUpperCase()}_CONFIG_DIR`, statePath(name)])),
  OS_KEYSTONE_CONFIG_FILES: "keystone.conf",
  OS_NEUTRON_CONFIG_FILES: "neutron.conf",
  PYTHONPATH: scriptPath(),
  PYTHONWARNINGS: "ignore",
  PYTHONPYCACHEPREFIX: labPath("openstack", "bytecode"),
  PYTHONDONTWRITEBYTECODE: "",
  OPENBLAS_NUM_THREADS: "1",
  REQUESTS_CA_BUNDLE: CA_FILE,
  no_proxy: "*",
  CLOUD_STATE: statePath(),
  EXTERNAL_GATEWAY: SEED.external.gateway,
  HAPROXY: JSON.stringify(HAPROXY),
  MACHINE_IMAGE,
  CONFIG_DRIVE,
});
