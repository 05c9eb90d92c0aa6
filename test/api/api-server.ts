import { generateKeyPairSync } from "node:crypto";
import path from "node:path";
import { selfSigned } from "../../lib/certificates";
import { base64 } from "../../lib/data";
import { scratchFolder, writeTree } from "../../lib/files";
import { openKube } from "../../lib/kube";
import { isCrd } from "../../lib/objects";
import { retry, waitFor } from "../../lib/progress";
import { serve } from "../support/servers";

const HOST = "127.0.0.1";
/** The providers whose real controller the lab builds, by the namespace of their webhook. */
export const PROGRAMS = {
  "capi-system": "capi-core",
  "capi-kubeadm-bootstrap-system": "capi-bootstrap",
  "capi-kubeadm-control-plane-system": "capi-kcp",
  "capd-system": "capd",
  "capo-system": "capo",
  "capm3-system": "capm3",
  "metal3-ipam-system": "metal3-ipam",
};
let nextPort = 21000;

/** A real kube-apiserver and etcd, with no nodes. Providers run beside it as processes. */
export class ApiServer {
  folder = scratchFolder();
  servers = [];
  providers = [];

  async start(name, flags = []) {
    const [client, peer, port] = [nextPort++, nextPort++, nextPort++];
    this.pair = await selfSigned(["localhost"], [HOST], 1);
    writeTree(this.folder, {
      "tls.crt": this.pair.certificate,
      "tls.key": this.pair.key,
      "sa.key": generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" }),
      tokens: "token,admin,1,system:masters\n",
    });
    const file = (entry) => path.join(this.folder, entry);
    const etcd = (this.etcd = `http://${HOST}:${client}`);
    this.servers.push(
      await serve(HOST, client, "etcd", [
        `--data-dir=${file("etcd")}`,
        `--listen-client-urls=${etcd}`,
        `--advertise-client-urls=${etcd}`,
        `--listen-peer-urls=http://${HOST}:${peer}`,
        "--unsafe-no-fsync",
      ]),
    );
    this.port = port;
    this.flags = [
      ...[
        `--etcd-servers=${etcd}`,
        `--bind-address=${HOST}`,
        `--advertise-address=${HOST}`,
        "--endpoint-reconciler-type=none",
        `--secure-port=${port}`,
      ],
      ...[
        `--tls-cert-file=${file("tls.crt")}`,
        `--tls-private-key-file=${file("tls.key")}`,
        `--token-auth-file=${file("tokens")}`,
        "--authorization-mode=RBAC",
      ],
      ...[
        `--service-account-key-file=${file("sa.key")}`,
        `--service-account-signing-key-file=${file("sa.key")}`,
        "--service-account-issuer=https://test",
      ],
      ...["--allow-privileged", "--service-cluster-ip-range=127.1.0.0/16"],
    ];
    const cluster = { server: `https://${HOST}:${port}`, "certificate-authority-data": base64(this.pair.certificate) };
    this.kube = openKube(
      name,
      JSON.stringify({
        apiVersion: "v1",
        kind: "Config",
        clusters: [{ name, cluster }],
        users: [{ name, user: { token: "token" } }],
        contexts: [{ name, context: { cluster: name, user: name } }],
        "current-context": name,
      }),
    );
    return this.restart(flags);
  }

  /** Starts the API server anew, on the same etcd and with these further flags. */
  async restart(flags) {
    await this.servers[1]?.stop();
    this.servers[1] = await serve(HOST, this.port, "kube-apiserver", [...this.flags, ...flags]);
    await retry("the API server", { seconds: 60, explain: async () => this.servers[1].log().slice(-1000) }, () =>
      this.kube.checkReady(),
    );
    return this;
  }

  /** Installs the CRDs and namespaces, and with `withProviders` the real webhooks and controllers. */
  async install(objects, withProviders) {
    const ports = new Map();
    const local = ({ service }) => {
      if (!withProviders || !PROGRAMS[service.namespace]) return undefined;
      if (!ports.has(service.namespace)) ports.set(service.namespace, nextPort++);
      return {
        url: `https://${HOST}:${ports.get(service.namespace)}${service.path}`,
        caBundle: base64(this.pair.certificate),
      };
    };
    const crds = structuredClone(objects.filter(isCrd));
    for (const { spec } of crds.filter((crd) => crd.spec.conversion?.webhook)) {
      const clientConfig = local(spec.conversion.webhook.clientConfig);
      spec.conversion = clientConfig && { ...spec.conversion, webhook: { ...spec.conversion.webhook, clientConfig } };
    }
    this.webhooks = objects
      .filter((item) => item.webhooks?.every(({ clientConfig }) => local(clientConfig)))
      .map((item) => ({
        ...item,
        webhooks: item.webhooks.map((hook) => ({ ...hook, clientConfig: local(hook.clientConfig) })),
      }));
    await this.kube.apply([...crds, ...objects.filter(({ kind }) => kind === "Namespace")]);
    await waitFor("the CRDs to be served", { seconds: 60 }, async () => {
      const served = (await this.kube.discover()).map(({ plural, group }) => `${plural}.${group}`);
      return crds.map(({ metadata }) => metadata.name).filter((name) => !served.includes(name));
    });
    for (const [namespace, port] of ports) {
      const flags = [
        `--webhook-port=${port}`,
        `--webhook-cert-dir=${this.folder}`,
        `--health-addr=${HOST}:${nextPort++}`,
        "--diagnostics-address=0",
      ];
      this.providers.push(
        await serve(HOST, port, PROGRAMS[namespace], flags, {
          KUBECONFIG: this.kube.kubeconfig,
          POD_NAMESPACE: namespace,
        }),
      );
    }
    await this.kube.apply(this.webhooks);
  }

  async stopProviders() {
    await this.kube.delete(this.webhooks);
    await Promise.all(this.providers.splice(0).map(({ stop }) => stop()));
  }

  stop = () => Promise.all([...this.providers, ...this.servers].map(({ stop }) => stop()));
}
