import { formatCount } from "../../src/text/wording.js";

it.each([0, 7, 999, 1000, 10_000, 100_000, 1_234_567, Number.MAX_SAFE_INTEGER])(
  "formatCount groups the digits of %d as English does",
  (count) => expect(formatCount(count)).toBe(count.toLocaleString("en")),
);
