import * as pulumi from "@pulumi/pulumi";
import { Platform } from "../../components";
import { clusterIdentity } from "../../components/cluster/identity";
import { renderStack } from "../../components/platform/objects";
import { newKey, selfSigned } from "../../lib/certificates";
import { placeholders } from "../../lib/secrets";

/** Mocks Pulumi's engine, and adds each registration to `registered` as the engine would get it. */
export async function recordResources(registered, stdoutOf = () => "") {
  const newResource = ({ name, inputs }) => ({ id: name, state: { ...inputs, stdout: stdoutOf(name) } });
  await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "coppice", "test");
  const monitor = pulumi.runtime.getMonitor();
  const register = monitor.registerResource.bind(monitor);
  monitor.registerResource = (request, respond) =>
    register(request, (error, response) => {
      const options = request.toObject();
      const needs = [...options.dependenciesList, options.provider.replace(/::[^:]*$/, "")];
      registered.push({ ...options, urn: response.getUrn(), needs, inputs: request.getObject().toJavaScript() });
      respond(error, response);
    });
}

export async function registerPlatform(registered, stack, upstream) {
  const rendered = await renderStack(stack, upstream, placeholders);
  const credentials = {
    cluster: "c",
    server: "https://c",
    serverCa: "",
    clientCa: await selfSigned(["c"], [], 1),
    clientKey: newKey(),
    recovery: {},
  };
  const stdout = (name) =>
    JSON.stringify(
      name === "provision" ? { credentials, identity: clusterIdentity(rendered.management.objects) } : credentials,
    );
  await recordResources(registered, stdout);
  const { outputs } = new Platform("platform", {
    stack,
    rendered,
    input: { format: 1, id: "coppice/test", config: {}, secrets: {} },
    deployed: "",
  });
  await new Promise((resolve) => outputs.deployed.apply(resolve));
}
