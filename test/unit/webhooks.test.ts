import { webhooksStep } from "../../cli/steps/webhooks";
import { webhookProbe } from "../../components/cluster-api/probes";
import { connect } from "../../lib/credentials";
import { ApiError } from "../../lib/kube";
import { object } from "../../lib/objects";
import { useFakeClock } from "../support/fake-clock";
import { upstream } from "../support/stacks";
import { withUpstream } from "../support/suites";

jest.mock("node:timers/promises");
jest.mock("../../lib/credentials", () => ({ connect: jest.fn() }));
useFakeClock();

withUpstream("a release's probe", () => {
  test.each([
    ["cert-manager", ["CertificateRequest"]],
    ["cluster-api", ["Cluster"]],
    ["control-plane-rke2", ["RKE2ControlPlane"]],
    ["clusterctl", []],
  ])("for %s is %j", async (release, kinds) => {
    expect((await upstream(release, webhookProbe)).map(({ kind }) => kind)).toEqual(kinds);
  });
});

function probeWith(...errors) {
  const apply = jest.fn(async () => Promise.reject(errors.length > 1 ? errors.shift() : errors[0]));
  connect.mockResolvedValue({ apply });
  const probes = [object("example.net/v1", "Thing", { name: "probe" })];
  return webhooksStep({ probes, timeout: { seconds: 5 } }).then(() => apply.mock.calls);
}

const DOWN = new ApiError('Internal error occurred: failed calling webhook "a": connection refused', 500);

test.each([
  ["the webhook's refusal", 403, 'admission webhook "a" denied the request: no'],
  ["the webhook's own failure", 500, 'admission webhook "a" denied the request: panic: nil pointer [recovered]'],
  ["validation", 422, 'Thing.example.net "probe" is invalid: spec: Required value'],
  ["a policy", 403, "ValidatingAdmissionPolicy 'a' with binding 'b' denied request: no"],
  [
    "a patch that does not fit",
    500,
    'Internal error occurred: add operation does not apply: doc is missing path: "/a"',
  ],
])("the step tries again while the webhook cannot be called, and ends at %s", async (_, code, message) => {
  const calls = await probeWith(DOWN, DOWN, new ApiError(message, code));
  expect(calls.map(([, options]) => options)).toEqual(Array(3).fill({ dryRun: true }));
});

test.each(
  [
    new Error("Cannot reach the cluster: connection refused"),
    new Error('The API of the cluster doesn\'t have a resource type "Thing"'),
    new ApiError("Unauthorized", 401),
    new ApiError('things.example.net "probe" is forbidden: User "a" cannot patch resource', 403),
    new ApiError('namespaces "a" not found', 404),
    new ApiError("etcdserver: request timed out", 500),
    new ApiError("conversion webhook for example.net/v1, Kind=Thing failed: the certificate is invalid", 500),
    new ApiError("Timeout: request did not complete within requested timeout", 504),
  ].map((error) => [error.message, error]),
)("the step does not take %j for the webhook's answer", (message, error) =>
  expect(probeWith(error)).rejects.toThrow(message),
);
