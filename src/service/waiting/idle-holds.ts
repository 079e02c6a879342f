// Holds a request for no reason but to see whether a proxy lets it live. It takes no place from those who wait.
import { setTimeout as sleep } from "node:timers/promises";
import { problem, ProblemError } from "../../problems/problem.js";

const HELD_LIMIT = 100;
const LOOK_EVERY_MS = 200;

let held = 0;

/** `isOver` ends it early, as when its caller has left or the server is stopping. */
export async function holdIdle(seconds: number, isOver: () => boolean): Promise<void> {
  if (seconds === 0) return;
  if (held >= HELD_LIMIT)
    throw new ProblemError(problem("too_many_waiters", `${HELD_LIMIT} tests of a long wait are running already.`));
  held++;
  const untilMs = performance.now() + seconds * 1000;
  while (performance.now() < untilMs && !isOver()) await sleep(Math.min(untilMs - performance.now(), LOOK_EVERY_MS));
  held--;
}
