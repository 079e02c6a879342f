// Puts together what is told about a handle: its reason line, and the ids that it expects and misses.
import { countMissing, updateTally } from "../../handles/counting/tally.js";
import type { Handle } from "../../handles/handle.js";
import { getRoundStartMs } from "../../handles/outages.js";
import { NAMED, renderHeadline, renderReason, type Evidence } from "../../handles/reports/reason.js";
import type { Sql } from "../../store/database.js";
import { readExpect, readMissing } from "../../store/tables/expected.js";
import type { StoredHandle } from "../../store/tables/handles.js";
import { readLongestInStage } from "../../store/tables/machines.js";
import { readOutages } from "../../store/tables/outages.js";
import { readNamedSignals } from "../../store/tables/signals.js";
import type { SignalCache } from "../transaction/signal-cache.js";

export interface IdLists {
  readonly expect: string[] | null;
  readonly missing: string[] | null;
}

export interface Report extends IdLists {
  readonly handle: Handle;
  readonly reason: string;
}

/** To find the first missing ids can take a walk through all of `expect`. Past this length, they are kept in the tally. */
const SHORT_EXPECT = 100;

/** Brings the tally's first missing ids up to date, once the transaction's signals are written. */
export async function updateFirstMissing(sql: Sql, signals: SignalCache, stored: StoredHandle): Promise<void> {
  const { pk, handle } = stored;
  if ((handle.settings.expected ?? 0) <= SHORT_EXPECT || stored.tasks.length > 0) return;
  const { ids = [], nextPosition = 0 } = handle.tally.firstMissing ?? {};
  const kept = ids.filter((id) => !signals.has(pk, id) || (signals.get(pk, id)?.status ?? "PROGRESS") === "PROGRESS");
  const lacking = Math.min(NAMED.missing, countMissing(handle)) - kept.length;
  if (lacking <= 0 && kept.length === ids.length) return;
  const found = lacking > 0 ? await readMissing(sql, pk, lacking, nextPosition) : [];
  const firstMissing = {
    ids: [...kept, ...found.map(({ id }) => id)],
    nextPosition: (found.at(-1)?.position ?? nextPosition - 1) + 1,
  };
  stored.handle = { ...handle, tally: updateTally(handle.tally, { firstMissing }) };
}

async function readMissingIds(sql: Sql, handlePk: number, limit: number): Promise<string[]> {
  return limit > 0 ? (await readMissing(sql, handlePk, limit)).map(({ id }) => id) : [];
}

async function readNamedMachines(sql: Sql, { pk, handle: { machines } }: StoredHandle) {
  const read = async (state: "booting" | "lost", limit: number) =>
    limit > 0 ? (await readLongestInStage(sql, pk, state, limit)).map(({ machine }) => machine) : [];
  return {
    lost: await read("lost", Math.min(NAMED.lost, machines.lost)),
    watched: await read("booting", Math.min(NAMED.watched, machines.watched)),
  };
}

/** Asks only for what the tally says is there, so most handles cost no query at all. */
async function readEvidence(sql: Sql, stored: StoredHandle): Promise<Evidence> {
  const { pk, handle } = stored;
  const isWaiting = handle.state === "pending" || handle.state === "timed_out";
  const { failures, inProgress, firstMissing } = handle.tally;
  const named = Math.min(NAMED.missing, countMissing(handle));
  return {
    missing: isWaiting ? (firstMissing?.ids ?? (await readMissingIds(sql, pk, named))) : [],
    failed: failures > 0 ? await readNamedSignals(sql, pk, "failed", NAMED.failed) : [],
    inProgress: isWaiting && inProgress > 0 ? await readNamedSignals(sql, pk, "inProgress", NAMED.inProgress) : [],
    machines: isWaiting ? await readNamedMachines(sql, stored) : undefined,
  };
}

export async function readHeadline(sql: Sql, stored: StoredHandle, nowMs: number): Promise<string> {
  return stored.handle.headline ?? renderHeadline(stored.handle, await readEvidence(sql, stored), nowMs);
}

/** Outages are no part of the headline, since a node that was cut off can tell of its own only after the timeout. */
export async function readReason(sql: Sql, stored: StoredHandle, nowMs: number): Promise<string> {
  const { pk, handle } = stored;
  const outages =
    handle.state === "timed_out"
      ? await readOutages(sql, handle.id, getRoundStartMs(handle), handle.settledMs ?? nowMs)
      : [];
  const { state, tally } = handle;
  const mayHaveFailedLate = (state === "succeeded" || state === "timed_out") && tally.late > 0 && tally.failures > 0;
  const lateFailures = mayHaveFailedLate ? await readNamedSignals(sql, pk, "failedLate", NAMED.failed + 1) : [];
  return renderReason(handle, await readHeadline(sql, stored, nowMs), { outages, lateFailures });
}

export async function readIdLists(sql: Sql, stored: StoredHandle): Promise<IdLists> {
  const expect = await readExpect(sql, stored);
  const count = countMissing(stored.handle);
  const missing = expect === null || count === expect.length ? expect : await readMissingIds(sql, stored.pk, count);
  return { expect, missing };
}

export async function readReport(sql: Sql, stored: StoredHandle, nowMs: number): Promise<Report> {
  return { handle: stored.handle, reason: await readReason(sql, stored, nowMs), ...(await readIdLists(sql, stored)) };
}
