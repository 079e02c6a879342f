// The long polls: look, park until there is news, and look again.
import { buildPage } from "../../api/paging.js";
import type { AwaitedHandle } from "../../api/responses.js";
import { endedBadly, type Handle, type SignalRecord } from "../../handles/handle.js";
import { DELETED_REASON } from "../../handles/lifecycle.js";
import { problem, ProblemError } from "../../problems/problem.js";
import type { Sql } from "../../store/database.js";
import { lookAt, report, type Look } from "../../store/reports.js";
import type { StoredHandle } from "../../store/rows.js";
import { dataOf, recordOf } from "../../store/signals.js";
import { readSnapshots } from "../../store/snapshots.js";
import { eventsOf, type StoredEvent } from "../../store/timeline.js";
import { oneLine } from "../../text/sanitize.js";
import { spokenId } from "../../text/wording.js";
import { unlessRead } from "../access.js";
import { dataView, eventView, handleView, signalView } from "../views.js";
import type { Interest } from "../waiters.js";
import { read, type Call, type CallOf, type Operations } from "./operation.js";

interface Poll<Result> {
  readonly interest: Interest;
  readonly seconds: number;
  /** Undefined while there is nothing to tell, which it may not be at the `last` look. */
  readonly look: (sql: Sql, stored: StoredHandle, nowMs: number, last: boolean) => Promise<Result | undefined>;
  /** The answer when the handle is deleted meanwhile, from how it last stood. */
  readonly ifDeleted: (stored: StoredHandle) => Result;
}

async function poll<Result>(call: Call, { interest, seconds, look, ifDeleted }: Poll<Result>): Promise<Result> {
  const { database, waiters } = call.service;
  const seeing =
    (last: boolean): Look<{ stored: StoredHandle; result: Result | undefined }> =>
    async (sql, stored, nowMs) => ({ stored, result: await look(sql, stored, nowMs, last) });

  /** The answer from the first snapshot since the last look that has one. */
  async function findMissed(sql: Sql, { handle, lastSeq }: StoredHandle): Promise<Result | undefined> {
    for (const snapshot of await readSnapshots(sql, handle, lastSeq)) {
      const result = await look(sql, snapshot, await sql.now(), false);
      if (result !== undefined) return result;
    }
    return undefined;
  }

  const untilMs = performance.now() + seconds * 1000;
  let seen = await read(call, seeing(seconds === 0));
  while (seen.result === undefined) {
    const before = seen.stored;
    const { handle, lastSeq } = before;
    const waking = await waiters.park(handle.id, lastSeq, interest, { untilMs, left: call.leaving() });
    // By its id, since another handle may have taken the name.
    const again = await lookAt(database, { id: handle.id }, async (sql, stored, nowMs) => {
      const missed = await findMissed(sql, before);
      return missed === undefined ? seeing(waking === "over")(sql, stored, nowMs) : { stored, result: missed };
    });
    if (again === undefined) return (await database.read((sql) => findMissed(sql, before))) ?? ifDeleted(before);
    seen = again;
  }
  return seen.result;
}

const deleted = (handle: Handle): Handle => ({ ...handle, state: "cancelled", settledMs: Date.now() });

/** `more` adds to the answer from the same moment's data. */
function waitForEnd<More extends object>(
  call: CallOf<"waitForHandle">,
  more: (sql: Sql, stored: StoredHandle, result: SignalRecord | undefined) => Promise<More>,
): Promise<AwaitedHandle & Partial<More>> {
  const { id, timeout } = call.query;
  const signalOf = (result?: SignalRecord) =>
    id === undefined ? {} : { signal: result ? signalView(call.caller, result) : null };
  return poll<AwaitedHandle & Partial<More>>(call, {
    interest: id === undefined ? "end" : { id },
    seconds: timeout,
    async look(sql, stored, nowMs, last) {
      const { state } = stored.handle;
      const record = id === undefined ? undefined : await recordOf(sql, stored, id);
      const result = record?.status === "PROGRESS" ? undefined : record;
      const ended = id === undefined ? state !== "pending" : result !== undefined || endedBadly(state);
      if (!ended && !last) return undefined;
      return {
        ...handleView(await report(sql, stored, nowMs)),
        ...signalOf(result),
        ...(await more(sql, stored, result)),
      };
    },
    ifDeleted: ({ handle }) => ({
      ...handleView({ handle: deleted(handle), reason: DELETED_REASON, expect: null, missing: null }),
      ...signalOf(),
      ...({} as Partial<More>),
    }),
  });
}

export const waitingOperations = {
  waitForHandle: (call) => waitForEnd(call, () => Promise.resolve({})),

  async getResult(call) {
    const { data, ...handle } = await waitForEnd(call, async (sql, { pk, handle: { state } }, result) => {
      const succeeded = call.query.id === undefined ? state === "succeeded" : result?.status === "SUCCESS";
      return { data: succeeded ? dataView(await dataOf(sql, pk)) : undefined };
    });
    if (data !== undefined) return { ...handle, ...unlessRead(call.caller, { data }) };
    const { signal, state, reason } = handle;
    if (signal) {
      const who = spokenId(oneLine(signal.id, 64));
      throw new ProblemError(problem("failed", `${who} failed: ${oneLine(signal.reason, 500)}`));
    }
    throw new ProblemError(problem(endedBadly(state) ? state : "pending", reason));
  },

  async listEvents(call) {
    const { after, timeout, order, cursor, limit } = call.query;
    const newestFirst = order === "desc";
    const afterSeq = newestFirst ? after : Math.max(after, cursor ?? 0);
    const beforeSeq = (newestFirst ? cursor : undefined) ?? Number.MAX_SAFE_INTEGER;
    const found = await poll<StoredEvent[]>(call, {
      interest: "event",
      seconds: timeout,
      async look(sql, { pk }, _, last) {
        const events = await eventsOf(sql, pk, { afterSeq, beforeSeq, newestFirst, limit: limit + 1 });
        return events.length > 0 || last ? events : undefined;
      },
      ifDeleted: ({ handle: { generation }, lastSeq }) => [
        {
          seq: lastSeq + 1,
          atMs: Date.now(),
          generation,
          entry: { type: "settled", state: "cancelled", reason: DELETED_REASON },
        },
      ],
    });
    return buildPage(
      found,
      limit,
      ({ seq }) => seq,
      (event) => eventView(call.caller, event),
    );
  },
} satisfies Partial<Operations>;
