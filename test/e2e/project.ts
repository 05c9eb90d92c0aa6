// Stacks in the lab's OpenStack project, with a plain tenant's rights.
import fs from "node:fs";
import { SEED } from "../../lab/openstack/layout";
import { createImage, deleteImages, inventory, removeAllBut, summaryOf } from "../../lab/openstack/project";
import { labPath } from "../../lab/paths";
import { merge } from "../../lib/data";
import { TestStack } from "./stack";

export const [API_IP, EDGE_IP, OTHER_IP] = SEED.floatingIps;
export const CLUSTER = {
  infrastructure: "capo",
  os: "ubuntu",
  version: "v1.34.3",
  protect: false,
  controlPlane: { replicas: 1 },
  capo: {
    cloudsYaml: { secret: "openstack" },
    image: { name: SEED.image },
    flavor: "m1.medium",
    externalNetwork: { name: SEED.external.name },
  },
};
export const onVirtualIp = (address, floatingIp) => ({
  endpoint: { type: "virtualIp", address, floatingIp },
  capo: { network: { name: SEED.network.name } },
});
export const stackOf = (name, cluster) =>
  new TestStack(name, { cluster: merge(CLUSTER, cluster), secrets: { openstack: { env: "OS_CLOUDS_YAML" } } });

export let before;
export const gained = async () => summaryOf(await inventory()).filter((line) => !summaryOf(before).includes(line));
const floatingIps = ({ floatingIps: all }) => all.map((item) => [item.id, item.port_id, item.description]);

export async function expectProjectAsBefore() {
  const now = await inventory();
  expect([summaryOf(now), floatingIps(now)]).toEqual([summaryOf(before), floatingIps(before)]);
}

/** Clears the project without relying on the product. With KEEP_CLUSTER, a later run carries on where one failed. */
export function using(...stacks) {
  const kept = labPath("openstack", "state", `before-${stacks[0].cluster}.json`);
  const remove = () => Promise.all(stacks.map((stack) => stack.remove()));
  beforeAll(async () => {
    if (!fs.existsSync(kept)) {
      await remove();
      await deleteImages();
      await createImage();
      fs.writeFileSync(kept, JSON.stringify(await inventory()));
    }
    before = JSON.parse(fs.readFileSync(kept, "utf8"));
  });
  afterAll(async () => {
    if (process.env.KEEP_CLUSTER) return;
    await remove();
    await removeAllBut(before);
    fs.rmSync(kept);
  });
}
