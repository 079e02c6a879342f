// Handles and records for the tests of the rules. Each handle is made at the time 0.
import {
  defaultSettings,
  type Handle,
  type Settings,
  type SignalRecord,
  type Tally,
} from "../../src/handles/handle.js";
import { judge } from "../../src/handles/judge.js";
import { create } from "../../src/handles/lifecycle.js";

export const SECOND = 1000;
export const isoAt = (seconds: number) => new Date(seconds * SECOND).toISOString();

/** A handle with a timeout of 60 s that has its deadline, and whose tally has not been judged yet. */
export function pending(settings: Partial<Settings> = {}, tally: Partial<Tally> = {}): Handle {
  const identity = { id: "0".repeat(32), project: "default", name: "web" };
  const handle = judge(create(identity, { ...defaultSettings, timeoutSeconds: 60, ...settings }, 0).handle, 0);
  return { ...handle, tally: { ...handle.tally, ...tally } };
}

/** The same, settled after 60 s. */
export function settled(state: Handle["state"], ...facts: Parameters<typeof pending>): Handle {
  return { ...pending(...facts), state, settledMs: 60 * SECOND, headline: "the headline" };
}

export function record(id: string, status: SignalRecord["status"], more: Partial<SignalRecord> = {}): SignalRecord {
  const flags = { late: false, automatic: false, stray: false };
  return {
    id,
    status,
    reason: "",
    notes: [],
    source: "192.0.2.1",
    atMs: 0,
    dataJson: null,
    log: null,
    ...flags,
    ...more,
  };
}

export const badJson = { code: "invalid_json", cause: "cut_short", detail: "The body ends early.", id: "a" } as const;
