import { jest } from "@jest/globals";
import { RateLimit } from "../../src/service/auth/rate-limit.js";

let limit: RateLimit, lines: { source: string; count: number }[];
const allowed = (requests: number, sourceOf: (number: number) => string) =>
  Array.from({ length: requests }, (_, number) => limit.allows(sourceOf(number))).filter(Boolean).length;

beforeEach(() => {
  jest.useFakeTimers();
  lines = [];
  limit = new RateLimit({ warn: (line) => lines.push(line) }, { countRefusal: () => undefined });
});
afterEach(() => jest.useRealTimers());

it("allows one address 200 and then 20 a second, and holds back no other", () => {
  expect(allowed(10_000, () => "a")).toBe(200);
  expect(allowed(1, () => "b")).toBe(1);
  jest.advanceTimersByTime(1000);
  expect(lines).toMatchObject([{ source: "a", count: 9800 }]);
  expect(allowed(1000, () => "a")).toBe(20);
  jest.advanceTimersByTime(3_600_000);
  expect(allowed(1000, () => "a")).toBe(200);
});

it("allows all addresses together 5,000 and then 500 a second, and logs a bounded number of them", () => {
  expect(allowed(10_000, (number) => `a${number}`)).toBe(5000);
  jest.advanceTimersByTime(1000);
  expect([lines.length, lines.at(-1)]).toMatchObject([101, { source: "others", count: 4900 }]);
  expect(allowed(10_000, (number) => `b${number}`)).toBe(500);
});
