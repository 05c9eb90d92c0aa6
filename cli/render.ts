import { bootstrapFlux, bootstrapProviders } from "../components/bootstrap-cluster/objects";
import { clusterObjects } from "../components/cluster/objects";
import { serviceObjects } from "../components/cluster-api/objects";
import { bootstrapHostOf, type Stack } from "../components/model/stack";
import { requireCrdFit, requireCrdFitIfKnown } from "../components/platform/crd-check";
import { managementObjects, objectsInside, renderStack } from "../components/platform/objects";
import { upstreamOf } from "../components/platform/session";
import { bootstrapUnits } from "../components/units/objects";
import { base64, sha256 } from "../lib/data";
import { CoppiceError } from "../lib/errors";
import { cached } from "../lib/files";
import { componentOf, isCrd, type KubeObject } from "../lib/objects";
import { placeholders } from "../lib/secrets";
import { noUpstream, type Upstream } from "../lib/upstream";
import { toYamlStream } from "../lib/yaml";
import { clusterOf, type ClusterOption, openTarget, outsideFor } from "./target";

interface Options extends ClusterOption {
  readonly target: "bootstrap" | "management";
  readonly own?: boolean;
}

async function withPlaceholderCertificates(objects: readonly KubeObject[]): Promise<KubeObject[]> {
  const { certificateSecrets, withInstantCertificates } =
    await import("../components/cluster-api/instant-certificates.js");
  const data = { "tls.crt": base64("<issued during up>"), "tls.key": base64("<issued during up>") };
  return withInstantCertificates(
    objects,
    certificateSecrets(objects).map((item) => ({ ...item, data })),
  );
}

async function bootstrapObjects(stack: Stack, upstream: Upstream): Promise<KubeObject[]> {
  const { management } = stack;
  const host = bootstrapHostOf(stack);
  const providers = await bootstrapProviders(stack, [management], upstream, placeholders);
  const installed = [...providers.flatMap(({ objects }) => objects), ...serviceObjects([management], host)];
  const units = (await bootstrapUnits(stack, placeholders)).flatMap(({ objects }) => objects);
  return [
    ...(host === "kind" ? await withPlaceholderCertificates(installed) : installed),
    ...(await clusterObjects(management, placeholders)),
    ...(host === "kind" || units.length > 0 ? await bootstrapFlux(stack, upstream, placeholders) : []),
    ...units,
  ];
}

/** Writing the CRDs as YAML takes seconds, so that text is kept. */
const textOf = (item: KubeObject): Promise<string> | string =>
  isCrd(item) ? cached("yaml", sha256(JSON.stringify(item)), () => toYamlStream([item])) : toYamlStream([item]);

export async function render(argument: string, options: Options): Promise<void> {
  const target = openTarget(argument);
  const { stack } = target;
  const cluster = clusterOf(target, options);
  if (options.target === "bootstrap" && !cluster.isManagement)
    throw new CoppiceError("--cluster cannot go with --target bootstrap.");
  const releases = upstreamOf(stack, await outsideFor(target));
  await (options.own ? requireCrdFitIfKnown : requireCrdFit)(stack, releases);
  const upstream = options.own ? noUpstream : releases;

  const objectsOf = async (): Promise<KubeObject[]> => {
    if (options.target === "bootstrap") return bootstrapObjects(stack, upstream);
    const rendered = await renderStack(stack, upstream, placeholders);
    const workload = rendered.workloads.find((item) => item.cluster === cluster);
    return workload ? objectsInside(workload) : managementObjects(rendered);
  };
  const objects = (await objectsOf()).filter((item) => !options.own || componentOf(item));
  process.stdout.write((await Promise.all(objects.map(async (item) => textOf(item)))).join(""));
}
