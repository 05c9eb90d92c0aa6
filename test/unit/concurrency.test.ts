import { mapConcurrently } from "../../lib/concurrency";

test("mapConcurrently keeps the order and the limit", async () => {
  let [running, most] = [0, 0];
  const doubled = await mapConcurrently([9, 1, 5, 2, 3], 2, async (ms) => {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setTimeout(resolve, ms));
    running--;
    return ms * 2;
  });
  expect([doubled, most]).toEqual([[18, 2, 10, 4, 6], 2]);
});
