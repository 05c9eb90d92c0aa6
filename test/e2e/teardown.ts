import { shared } from "./stack";

export default async function teardown() {
  if (!process.env.KEEP_CLUSTER) await shared.remove();
}
