import { describeOutages } from "../../src/handles/outages.js";

const outage = (cause, fromSeconds: number, toSeconds: number) => ({
  cause,
  fromMs: fromSeconds * 1000,
  toMs: toSeconds * 1000,
});

it.each([
  ["nothing of outages before or after the wait", [outage("storage", 0, 99), outage("storage", 200, 300)], undefined],
  ["only the part within the wait", [outage("no_server", 0, 130)], "no server was up for about 30s"],
  ["one that the deadline fell into", [outage("no_server", 190, 900)], "no server was up for about 10s"],
  ["a single 503", [outage("storage", 150, 150)], "storage was down or full for a moment"],
  [
    "once of what several nodes saw",
    [
      outage("storage", 115, 130),
      outage("storage", 110, 120),
      outage("storage", 116, 117),
      outage("storage", 150, 155),
    ],
    "storage was down or full for about 25s",
  ],
  [
    "each cause",
    [outage("behind", 110, 112), outage("no_server", 120, 180)],
    "no server was up for about 1m and the server was behind with storing signals for about 2s",
  ],
])("tells %s", (_, outages, told) => expect(describeOutages(outages, 100_000, 200_000)).toBe(told));
