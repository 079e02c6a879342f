// A handle's timeline. An entry is stored as JSON and shown as it is stored, so its keys are the API's.
import type { ExcerptMarks } from "../signals/excerpt.js";
import type { Note, Status } from "../signals/signal.js";
import type { Handle, Outcome, State } from "./handle.js";

export const webhookEvents = [
  "handle.succeeded",
  "handle.failed",
  "handle.timed_out",
  "handle.cancelled",
  "signal.rejected",
  "machine.lost",
] as const;
export type WebhookEvent = (typeof webhookEvents)[number];

interface Heard {
  reason: string;
  source: string;
  notes: Note[];
}

export type Entry =
  | { type: "created" | "reset" | "revoked" }
  | { type: "retired"; stale: number; reopened: boolean }
  | { type: "started"; reopened: boolean; deadline: string | null }
  | { type: "updated"; settings: string[]; values?: Record<string, string | null>; reopened: boolean }
  | { type: "extended"; by: number; deadline: string }
  | { type: "forgotten"; id: string; reopened: boolean }
  | ({ type: "signal"; id: string; status: Status; outcome: Outcome; received: number; count: number } & Heard)
  | ({ type: "progress"; id: string | null } & Heard)
  | {
      type: "rejected";
      id: string | null;
      code: string;
      cause: string | null;
      detail: string;
      hint: string;
      source: string;
      request_id: string;
      excerpt: string;
      excerpt_marks?: ExcerptMarks;
    }
  | { type: "lost"; id: string; stage: string | null; last_seen_at: string }
  | { type: "read"; name: string; id: string | null; field: string | null; by: string | null; source: string }
  | { type: "settled"; state: State; reason: string };

/** Gives the id of the machine that an entry is about, if any. A read is about the machine that did it. */
export function getMachineId(entry: Entry): string | null {
  if (entry.type === "read") return entry.by;
  return "id" in entry ? entry.id : null;
}

/**
 * How many entries of each group a handle keeps. Each has its own cap, so a flood of one pushes out no other. The names
 * are stored.
 */
export const eventLimits = {
  /** What the owner did, and settlements. */
  life: 20_000,
  /** Results that changed the tally. */
  result: 120_000,
  /** Progress and duplicates. */
  chatter: 1000,
  /** Refusals that came with a good token. */
  refusal: 1000,
  /** Refusals that came without one. */
  stranger: 100,
  /** Machines that were lost. */
  loss: 1000,
  /** Reads of other handles' data. */
  read: 1000,
} as const;
export type EventGroup = keyof typeof eventLimits;

/** What a rule did: the handle afterwards, and the timeline's entry for it. */
export interface Step {
  readonly handle: Handle;
  readonly group: EventGroup;
  readonly entry: Entry;
}
