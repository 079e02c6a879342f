import { jest } from "@jest/globals";
import { Pacer } from "../../src/service/limits/pacer.js";

let pacer: Pacer, passed: string[];
const join = (...names: string[]) => names.forEach((name) => void pacer.wait().then(() => passed.push(name)));
const afterTurn = () => new Promise(setImmediate).then(() => passed.splice(0));

beforeEach(() => {
  jest.useFakeTimers({ doNotFake: ["setImmediate", "nextTick"] });
  pacer = new Pacer(1000);
  passed = [];
});
afterEach(() => jest.useRealTimers());

it("lets one pass in each turn of the event loop, in order, also after it has stood empty", async () => {
  join("a", "b");
  expect(await afterTurn()).toEqual(["a"]);
  join("c");
  expect([await afterTurn(), await afterTurn(), await afterTurn()]).toEqual([["b"], ["c"], []]);
  join("d", "e");
  expect([await afterTurn(), await afterTurn()]).toEqual([["d"], ["e"]]);
});

it("lets all pass that have waited a second", async () => {
  join("a", "b", "c");
  jest.advanceTimersByTime(500);
  join("d", "e", "f");
  jest.advanceTimersByTime(500);
  expect([await afterTurn(), await afterTurn()]).toEqual([["a", "b", "c"], ["d"]]);
  jest.advanceTimersByTime(500);
  expect(await afterTurn()).toEqual(["e", "f"]);
});

it("leaves the turns to new connections for a second, and then takes one in every 2 ms", async () => {
  const afterBusyTurn = () => (pacer.noteConnection(), afterTurn());
  pacer = new Pacer();
  join("a", "b", "c", "d");
  expect([await afterTurn(), await afterBusyTurn(), await afterBusyTurn()]).toEqual([["a"], [], []]);
  jest.advanceTimersByTime(1000);
  expect([await afterBusyTurn(), await afterBusyTurn()]).toEqual([["b"], []]);
  jest.advanceTimersByTime(2);
  expect([await afterBusyTurn(), await afterBusyTurn(), await afterTurn()]).toEqual([["c"], [], ["d"]]);
});
