// Whether the server answers and still takes the key, as the latest request found it.
import { hasStatus, isOutage } from "./api-errors.js";
import { nowMs } from "./clock.js";
import { createStore } from "./store.js";

interface Outage {
  readonly error: Error;
  /** When the server last answered. What is on show is no newer. */
  readonly sinceMs: number;
}

export const outage = createStore<Outage | undefined>(undefined);
export const isKeyRefused = createStore(false);

let answeredMs = nowMs();

export function noteAnswer(): void {
  answeredMs = nowMs();
  outage.set(undefined);
}

export function noteError(error: Error): void {
  if (hasStatus(error, 401)) isKeyRefused.set(true);
  if (isOutage(error)) outage.set({ error, sinceMs: answeredMs });
  else noteAnswer();
}
