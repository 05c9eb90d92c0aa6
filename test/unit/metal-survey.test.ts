import http from "node:http";
import { survey } from "../../components/cluster/infrastructure/capm3/survey";
import { base64 } from "../../lib/data";
import { revealFrom } from "../../lib/secrets";
import { stackOf } from "../support/stacks";

const SYSTEM = { PowerState: "Off" };
const PAGES = {
  "/redfish/v1/Systems": { Members: [{}, {}] },
  "/redfish/v1/Systems/1": SYSTEM,
  "/redfish/v1/Systems/2": SYSTEM,
  "/redfish/v1/Systems/3": SYSTEM,
  "/redfish/v1/Managers/1": {},
  "/node.qcow2": {},
};
let [site, address, requests] = [];

beforeAll(async () => {
  site = http.createServer(({ method, url, headers }, response) => {
    requests.push(`${method} ${url}`);
    const isStranger = url.startsWith("/redfish") && headers.authorization !== `Basic ${base64("admin:right")}`;
    response.writeHead(isStranger ? 401 : url in PAGES ? 200 : 404).end(JSON.stringify(PAGES[url]));
  });
  await new Promise((resolve) => site.listen(0, "127.0.0.1", resolve));
  address = `127.0.0.1:${site.address().port}`;
});
afterAll(() => site.close());

/** Every BMC and image of this stack is on the test's own server. */
async function ask({
  first = "/redfish/v1/Systems/1",
  checksum = "0".repeat(64),
  password = "right",
  command = "doctor",
  more,
}) {
  requests = [];
  const bmc = (path) => ({ bmc: { address: `redfish-virtualmedia+http://${address}${path}` } });
  const hosts = {
    "server-1": { ...bmc(first), ...more },
    "server-2": bmc("/redfish/v1/Systems/2"),
    "server-3": bmc("/redfish/v1/Systems/3"),
  };
  const { management } = stackOf("capm3-ck8s", {
    cluster: { capm3: { hosts, image: { url: `http://${address}/node.qcow2`, checksum } } },
    proxies: { httpProxy: `http://${address}` },
  });
  const problems = await survey([management], {
    command,
    reveal: revealFrom({ bmc: `admin:${password}` }),
    deployed: [],
  });
  return problems.map(({ path, message }) => `${path.join(".")}: ${message}`);
}

test("doctor reads each system and the image's headers, and nothing else", async () => {
  expect(await ask({})).toEqual([]);
  expect(requests.sort()).toEqual([...[1, 2, 3].map((n) => `GET /redfish/v1/Systems/${n}`), "HEAD /node.qcow2"]);
});

test.each([
  [{ first: "/redfish/v1/Systems/9" }, /server-1.bmc: .* answers 404/],
  [{ first: "/redfish/v1/Managers/1" }, /is no Redfish system/],
  [{ first: "" }, /lists 2 systems/],
  [{ password: "wrong" }, /answers 401; check bmc.credentials/],
])("it reports %j", async (changes, message) => expect((await ask(changes))[0]).toMatch(message));

test("it reports a missing checksum file", async () => {
  expect(await ask({ checksum: `http://${address}/sums` })).toEqual([
    expect.stringMatching(/capm3.image: .*sums answers 404/),
  ]);
});

test("it leaves a host in maintenance alone, and up asks nothing", async () => {
  expect(await ask({ first: "/gone", more: { maintenance: true } })).toEqual([]);
  expect([await ask({ command: "up" }), requests]).toEqual([[], []]);
});
