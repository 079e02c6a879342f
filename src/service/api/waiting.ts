// The waits for a handle's end, for one machine's result, and for events.
import { hasRole } from "../../auth/roles.js";
import type { StoredEvent, Wait } from "../../engine/engine.js";
import { endedBadly } from "../../handles/handle.js";
import { DELETED_REASON } from "../../handles/lifecycle.js";
import { summarizeHandle } from "../../handles/reports/summary.js";
import { describeResult } from "../../handles/reports/verdict.js";
import { problem, ProblemError } from "../../problems/problem.js";
import type { WaitResult } from "../waiting/wait-reader.js";
import type { Call, Operations, RouteCall } from "./call.js";
import { RawJson } from "./json.js";
import { buildPiece, continueList, PIECE_ITEMS } from "./lists.js";
import { poll } from "./long-poll.js";
import { showEvent, showSignal } from "./views.js";

const NO_LIST = new RawJson("null");

function waitForEnd(call: Call, id: string | undefined, seconds: number, data: Wait["data"]): Promise<WaitResult> {
  const { service, named, lease } = call;
  return poll(call, {
    interest: id === undefined ? "end" : { id },
    seconds,
    async read(seen, isLast) {
      const wait = { id, seenSeq: seen?.lastSeq, isLast, data };
      const { current, result } = await service.waitReader.read({ ...named, id: seen?.id }, wait, lease);
      return { current: current && { id: current.handle.id, ...current }, result };
    },
    onDeleted: ({ handle }): WaitResult => ({
      handle: { ...handle, state: "cancelled", settledMs: Date.now() },
      reason: DELETED_REASON,
      expect: NO_LIST,
      missing: NO_LIST,
      signal: undefined,
      data: undefined,
    }),
  });
}

function showWaitResult({ caller, query }: RouteCall<"waitForHandle">, result: WaitResult) {
  const { expect, missing, signal } = result;
  const ofMachine = query.id === undefined ? {} : { signal: signal ? showSignal(caller, signal) : null };
  return { ...summarizeHandle(result), expect, missing, ...ofMachine };
}

export const waitingOperations = {
  async waitForHandle(call) {
    return showWaitResult(call, await waitForEnd(call, call.query.id, call.query.timeout, "never"));
  },

  async getResult(call) {
    const { id, timeout } = call.query;
    const result = await waitForEnd(call, id, timeout, hasRole(call.caller, "write") ? "onSuccess" : "never");
    const { handle, reason, signal, data } = result;
    const hasSucceeded = id === undefined ? handle.state === "succeeded" : signal?.status === "SUCCESS";
    if (hasSucceeded) return { ...showWaitResult(call, result), data };
    if (signal === undefined)
      throw new ProblemError(problem(endedBadly(handle.state) ? handle.state : "pending", reason));
    throw new ProblemError(problem("failed", describeResult(signal)));
  },

  async getData(call) {
    const { data } = await waitForEnd(call, undefined, 0, "always");
    if (data === undefined) throw new Error("The engine left out the data.");
    return data;
  },

  async listEvents(call) {
    const { service, caller, named, query } = call;
    const { after, timeout, cursor, limit, id: machineId } = query;
    const newestFirst = query.order === "desc";
    const toRange = (position: number | undefined, count: number) => ({
      afterSeq: newestFirst ? after : Math.max(after, position ?? 0),
      beforeSeq: (newestFirst ? position : undefined) ?? Number.MAX_SAFE_INTEGER,
      newestFirst,
      limit: count + 1,
    });
    const toPiece = (events: StoredEvent[], count: number) =>
      buildPiece(
        events,
        count,
        ({ seq }) => seq,
        (event) => showEvent(caller, event),
      );

    const firstCount = Math.min(limit, PIECE_ITEMS);
    const { piece, id, seenSeq } = await poll(call, {
      interest: "event",
      seconds: timeout,
      read(seen, isLast) {
        const input = {
          ref: { ...named, id: seen?.id },
          range: toRange(cursor, firstCount),
          seenSeq: seen?.lastSeq,
          machineId,
        };
        return service.reads.readOnce(`events ${caller.role} ${isLast} ${JSON.stringify(input)}`, async () => {
          const { events, current } = await service.client.query("listEvents", input);
          if (events.length === 0 && !(isLast && current)) return { current };
          return {
            current,
            result: { piece: toPiece(events, firstCount), id: (current ?? seen)?.id, seenSeq: seen?.lastSeq },
          };
        });
      },
      onDeleted({ id, generation, lastSeq }) {
        const entry = { type: "settled", state: "cancelled", reason: DELETED_REASON } as const;
        return { piece: toPiece([{ seq: lastSeq + 1, atMs: Date.now(), generation, entry }], 1), id, seenSeq: lastSeq };
      },
    });
    return continueList(piece, limit, async (position, count) => {
      const input = { ref: { ...named, id }, range: toRange(position, count), seenSeq, machineId };
      return toPiece((await service.client.query("listEvents", input)).events, count);
    });
  },
} satisfies Partial<Operations>;
