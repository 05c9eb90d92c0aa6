import { bootstrapFlux, bootstrapProxy } from "../../components/bootstrap-cluster/objects";
import { upstreamOf } from "../../components/platform/session";
import { merge } from "../../lib/data";
import { bypasses } from "../../lib/network";
import { componentOf } from "../../lib/objects";
import { placeholders, revealFrom } from "../../lib/secrets";
import { container, controllers, inBootstrap, inCluster, pod } from "../support/flux";
import { CA, find, rendered, secretsNamed, stackOf, upstream } from "../support/stacks";
import { withUpstream } from "../support/suites";

const proxies = { httpProxy: "http://proxy:3128", httpsProxy: "http://proxy:3128" };
const noProxy = (name, changes) => stackOf(name, merge({ proxies }, changes)).management.proxy.noProxy;

describe("no_proxy", () => {
  test("follows Sylva's rule", () => {
    expect(
      noProxy("capd", { proxies: { noProxy: ["repos.example.net", "docker"], noProxyAdditional: { ".sylva": true } } }),
    ).toBe(
      "100.72.0.0/16,100.73.0.0/16,repos.example.net,docker,.cluster.local,.cluster.local.,.svc,.sylva,10.0.0.0/8,127.0.0.1,172.16.0.0/12,192.168.0.0/16,localhost",
    );
  });

  test("does not exist without a proxy", () =>
    expect(stackOf("capd", { proxies: { noProxy: ["x"] } }).management.proxy).toBeUndefined());

  test("has the machines' subnets and the API endpoint, and loses what is switched off", () => {
    const entries = noProxy("capm3-kubeadm", {
      proxies: { noProxyAdditional: { "192.168.0.0/16": false, "100.72.0.0/16": false } },
    }).split(",");
    expect(entries).toEqual(expect.arrayContaining(["192.168.20.0/24", "192.168.20.5"]));
    expect(entries.filter((entry) => ["192.168.0.0/16", "100.72.0.0/16"].includes(entry))).toEqual([]);
  });

  test.each([[" a.net , b.net,,a.net "], [["a.net", "", " b.net", "a.net"]], [["a.net,b.net"]], ["a.net\nb.net"]])(
    "is the same for %j",
    (written) => {
      expect(noProxy("capd", { proxies: { noProxy: written } })).toBe(
        noProxy("capd", { proxies: { noProxy: ["a.net", "b.net"] } }),
      );
    },
  );

  test("lets each cluster reach its own API Service directly, and has no other cluster's networks", () => {
    const stack = stackOf("capd", {
      proxies,
      bootstrap: { network: { services: ["100.99.0.0/16"] } },
      workloadClusters: { edge: { infrastructure: "capd", network: { services: ["100.80.0.0/16"] } } },
    });
    const lists = [bootstrapProxy(stack), stack.management.proxy, stack.workloads[0].proxy].map(
      (proxy) => proxy.noProxy,
    );
    expect(
      lists.map((list) =>
        ["100.99.0.1", "100.73.0.1", "100.80.0.1"].filter((address) => bypasses(list, new URL(`https://${address}`))),
      ),
    ).toEqual([["100.99.0.1"], ["100.73.0.1"], ["100.80.0.1"]]);
  });

  test("kind's subnets never reach a node, even when they equal the cluster's", async () => {
    const nodes = async (network) =>
      (await rendered("capd", { proxies, bootstrap: { network } })).filter((item) => componentOf(item) === "cluster");
    const usual = await nodes({});
    expect(JSON.stringify(usual)).toContain("no_proxy=100.72.0.0/16,100.73.0.0/16,");
    expect(JSON.stringify(usual)).not.toContain("10.244.");
    expect(await nodes({ pods: ["100.72.0.0/16"], services: ["100.73.0.0/16"] })).toEqual(usual);
  });

  test("does not change with a new host or a new pool", () => {
    const host = {
      bootMac: "52:54:00:00:01:01",
      bmc: { address: "redfish-virtualmedia://198.51.100.7/x" },
      labels: { role: "gpu" },
    };
    const cluster = { workers: { gpu: { capm3: { hostSelector: { role: "gpu" } } } }, capm3: { hosts: { gpu: host } } };
    expect(noProxy("capm3-kubeadm", { cluster })).toBe(noProxy("capm3-kubeadm"));
  });
});

withUpstream("Flux's variants", () => {
  test("share one version, and only the management cluster has notifications", async () => {
    const variants = [
      await inCluster(),
      await inBootstrap(),
      await inBootstrap({ flux: { bootstrapVariant: "offline" } }),
    ];
    const three = ["helm-controller", "kustomize-controller", "source-controller"];
    expect(variants.map((objects) => controllers(objects).sort())).toEqual([
      [...three, "notification-controller"].sort(),
      three,
      three,
    ]);
    expect(new Set(variants.map((objects) => container(objects, "source-controller").image)).size).toBe(1);
    expect(
      variants.map((objects) =>
        container(objects, "source-controller").args.some((arg) => arg.startsWith("--events-addr")),
      ),
    ).toEqual([true, false, false]);
    expect(variants.map((objects) => objects.filter(({ kind }) => kind === "NetworkPolicy").length)).toEqual([3, 3, 3]);
  });

  test("never pass a flag twice", async () => {
    const objects = await inCluster({
      flux: {
        controllers: { helm: { concurrent: 20, logLevel: "debug", featureGates: { OOMWatch: true, A: false } } },
      },
    });
    const { args, resources } = container(objects, "helm-controller");
    expect(args).toEqual(
      expect.arrayContaining([
        "--concurrent=20",
        "--log-level=debug",
        "--feature-gates=A=false,OOMWatch=true",
        "--requeue-dependency=8s",
      ]),
    );
    expect(resources.limits.cpu).toBeUndefined();
    for (const name of controllers(objects)) {
      const flags = container(objects, name).args.map((arg) => arg.split("=")[0]);
      expect(flags).toEqual([...new Set(flags)]);
    }
  });

  test("take the proxy from a ConfigMap in the bootstrap variant, and as literals in the others", async () => {
    const variable = (objects, name) => container(objects, name).env.find((item) => item.name === "https_proxy");
    const bootstrap = await inBootstrap({ proxies });
    expect(variable(bootstrap, "source-controller").valueFrom.configMapKeyRef).toEqual({
      name: "proxy-env-vars",
      key: "https_proxy",
      optional: true,
    });
    expect(find(bootstrap, "ConfigMap", "proxy-env-vars").data).toMatchObject({
      https_proxy: proxies.httpsProxy,
      no_proxy: expect.stringContaining("10.96.0.0/16"),
    });
    for (const objects of [
      await inCluster({ proxies }),
      await inBootstrap({ proxies, flux: { bootstrapVariant: "offline" } }),
    ])
      for (const name of controllers(objects)) expect(variable(objects, name).value).toBe(proxies.httpsProxy);
  });

  test.each(["cluster.local", "corp.internal"])("fetch artifacts directly when the domain is %s", async (domain) => {
    const objects = await inCluster({ proxies, cluster: { network: { domain } } });
    const host = /--storage-adv-addr=(.*)/.exec(container(objects, "source-controller").args.join("\n"))[1];
    expect(host.endsWith(`.svc.${domain}.`)).toBe(true);
    expect(
      bypasses(
        container(objects, "kustomize-controller").env.find(({ name }) => name === "no_proxy").value,
        new URL(`http://${host}`),
      ),
    ).toBe(true);
  });

  test("restart the pods when a secret proxy or the CA changes", async () => {
    const template = async (proxy, extraCaCerts) =>
      pod(
        await inCluster(
          { proxies: { httpsProxy: { secret: "p" } }, extraCaCerts, secrets: secretsNamed("p") },
          revealFrom({ p: proxy }),
        ),
        "source-controller",
      );
    const before = await template("http://u:one@proxy", CA);
    expect(before.spec.containers[0].volumeMounts).toContainEqual(
      expect.objectContaining({ mountPath: "/etc/ssl/certs/extra-ca-certs.pem" }),
    );
    expect(await template("http://u:one@proxy", CA)).toEqual(before);
    expect(await template("http://u:two@proxy", CA)).not.toEqual(before);
    expect(await template("http://u:one@proxy", CA + CA)).not.toEqual(before);
  });

  test("give only the management cluster a volume, and open source-controller to the named namespaces", async () => {
    const flux = { persistentSources: { storageClass: "fast" }, allowNamespaces: ["operator"] };
    const data = (objects) => pod(objects, "source-controller").spec.volumes.find(({ name }) => name === "data");
    expect(data(await inCluster({ flux }))).toEqual({
      name: "data",
      persistentVolumeClaim: { claimName: "flux-sources-pvc" },
    });
    expect(data(await inBootstrap({ flux })).emptyDir).toEqual({});
    expect(find(await inCluster({ flux }), "NetworkPolicy", "allow-source").spec.ingress[0].from).toEqual([
      { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "operator" } } },
    ]);
  });

  test("the providers that call a cloud get the proxy, and the others do not", async () => {
    const objects = await rendered("capo-kubeadm", { proxies }, upstream);
    const hasProxy = (name) => JSON.stringify(container(objects, name)).includes("https_proxy");
    expect(["capo-controller", "orc-controller", "capi-controller"].map(hasProxy)).toEqual([true, true, false]);
  });
});

test("the offline variant refuses to download its manifests", async () => {
  const stack = stackOf("capd", { flux: { bootstrapVariant: "offline" } });
  await expect(
    bootstrapFlux(stack, upstreamOf(stack, { mirror: "http://127.0.0.1:1", proxy: {} }), placeholders),
  ).rejects.toThrow("may not be downloaded");
});
