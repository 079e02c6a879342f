import { createMachine } from "../../src/machines/machine.js";
import { computeLostMs, computePaceSeconds } from "../../src/machines/silence.js";
import { judgeLoad } from "../../src/service/ingest/overload.js";

const calm = {
  elapsedMs: 250,
  utilization: 0.3,
  requests: 250,
  calls: 250,
  queued: 100,
  longestWaitMs: 100,
  paceSeconds: 10,
};

it.each([
  ["keeps up", {}, false, 0],
  ["is kept busy by beats", { utilization: 0.99, requests: 1000, calls: 1000 }, true, 250],
  ["is kept busy by signals", { utilization: 0.99, requests: 1000, calls: 5 }, false, 250],
  ["stores beats too slowly", { queued: 3000, longestWaitMs: 900 }, true, 900],
  ["was paused", { elapsedMs: 40_000, requests: 0, calls: 0 }, false, 40_000],
])("a node that %s", (_, load, slows, lateMs) => {
  const judged = judgeLoad({ ...calm, ...load }, 1);
  expect([judged.slowdown > 1, judged.lateMs]).toEqual([slows, lateMs]);
});

it("doubles the pace once in a pace, since machines hear of it no sooner", () => {
  let slowdown = 1;
  for (let tick = 0; tick < 40; tick++)
    ({ slowdown } = judgeLoad({ ...calm, queued: 3000, longestWaitMs: 900 }, slowdown));
  expect(slowdown).toBeCloseTo(2);
});

it("slows the pace to two minutes at most, and comes back to the usual one", () => {
  let slowdown = 1;
  for (let tick = 0; tick < 400; tick++)
    ({ slowdown } = judgeLoad({ ...calm, queued: 3000, longestWaitMs: 900 }, slowdown));
  expect([computePaceSeconds(null, slowdown), computePaceSeconds(3, slowdown)]).toEqual([120, 120]);
  for (let tick = 0; tick < 3000; tick++) ({ slowdown } = judgeLoad(calm, slowdown));
  expect(slowdown).toBe(1);
});

it("allows three of the slower paces, and counts once what several nodes were late", () => {
  const beating = (paceSeconds: number) => ({ ...createMachine(1, "a", 0), beats: { paceSeconds } });
  const rules = { lostAfterSeconds: 30, openedMs: undefined };
  expect(computeLostMs(beating(40), rules)).toBe(120_000);
  const late = [
    [5, 15],
    [10, 20],
    [46, 99],
  ].map(([from, to]) => ({ fromMs: from * 1000, toMs: to * 1000, isOutage: false }));
  expect(computeLostMs(beating(10), rules, late)).toBe(45_000);
});
