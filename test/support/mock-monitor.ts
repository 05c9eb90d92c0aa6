import * as pulumi from "@pulumi/pulumi";

/** Mocks Pulumi's engine, and adds each registration to `registered` as the engine would get it. */
export async function recordResources(registered, stdoutOf = (_) => "") {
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
