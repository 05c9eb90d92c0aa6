/**
 * Makes each pause of a wait take no real time. The test file must have `jest.mock("node:timers/promises")`.
 * `onPause` is where things happen that take time.
 */
export function useFakeClock(onPause = () => {}) {
  const timers = jest.requireMock("node:timers/promises");
  const realNow = Date.now;
  let now = realNow();
  // Not jest.fn, which would keep a record of each call.
  timers.setTimeout = async (milliseconds) => {
    now += milliseconds;
    onPause();
  };
  beforeAll(() => void (Date.now = () => now));
  afterAll(() => void (Date.now = realNow));
}
