import { jest } from "@jest/globals";
import { AnswerMemory } from "../../src/service/limits/answer-memory.js";

let memory: AnswerMemory, cut: string[];
beforeEach(() => {
  jest.useFakeTimers({ doNotFake: ["setTimeout", "nextTick"] });
  memory = new AnswerMemory(100);
  cut = [];
});
afterEach(() => jest.useRealTimers());

function hold(chunk: Uint8Array) {
  const lease = memory.lease();
  lease.hold([chunk]);
  return lease;
}

const stall = (name: string, chunk: Uint8Array) =>
  void memory.awaitCaller(hold(chunk), new Promise(() => undefined), () => cut.push(name));

it("counts shared bytes once, until their last holder is done", () => {
  const shared = new Uint8Array(60);
  const [first, second] = [hold(shared), hold(shared)];
  first.release();
  first.release();
  expect(memory.heldBytes).toBe(60);
  second.release();
  second.hold([shared]);
  expect(memory.heldBytes).toBe(0);
});

it("refuses while it is full, and cuts off just enough of the callers who have taken nothing for 5 s", () => {
  for (const name of "abc") stall(name, new Uint8Array(40));
  expect(() => memory.requireRoom()).toThrow("More large answers");
  jest.advanceTimersByTime(5000);
  memory.requireRoom();
  expect([cut, memory.heldBytes]).toEqual([["a"], 80]);
});

it("builds a large answer once there is room, and gives up after 10 s", async () => {
  const lease = hold(new Uint8Array(90));
  const refused = memory.buildLarge(20, async () => "built");
  jest.advanceTimersByTime(10_000);
  await expect(refused).rejects.toMatchObject({ problem: { code: "unavailable", cause: "memory" } });
  const waiting = memory.buildLarge(20, async () => memory.heldBytes);
  setTimeout(() => lease.release(), 30);
  expect(await waiting).toBe(0);
});
