import { checkStep } from "../../cli/steps/check";

const mockAwaited = [];
jest.mock("../../lib/credentials", () => ({ connect: async () => ({}) }));
jest.mock("../../components/cluster/check", () => ({
  awaitMachines: async (_, { cluster }) => void mockAwaited.push(cluster),
}));

afterEach(() => {
  jest.restoreAllMocks();
  delete process.env.COPPICE_UNCHECKED;
});

test("COPPICE_UNCHECKED leaves out the clusters that it names, with a warning, and no others", async () => {
  const said = jest.spyOn(console, "error").mockImplementation(() => {});
  process.env.COPPICE_UNCHECKED = "edge, other";
  await checkStep({ clusters: ["management", "edge", "edge-2", "other"].map((cluster) => ({ cluster })) });
  expect(mockAwaited).toEqual(["management", "edge-2"]);
  expect(said).toHaveBeenCalledWith("warning: the machines of edge were not checked.");
});
