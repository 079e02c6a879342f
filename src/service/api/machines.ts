// A handle's machines: their list, their output, and the feed of all that changes.
import { encodeCursor } from "../../api/paging.js";
import { hasRole, type Caller } from "../../auth/roles.js";
import type { Output } from "../../engine/engine.js";
import { summarizeHandle } from "../../handles/reports/summary.js";
import { hasResult } from "../../machines/machine.js";
import { isHandleAlone, type FeedPart } from "../../machines/vocabulary.js";
import { noSuchHandle, problem, ProblemError } from "../../problems/problem.js";
import { formatTime } from "../../text/time.js";
import type { Operations } from "./call.js";
import { buildPiece, readList } from "./lists.js";
import { poll } from "./long-poll.js";
import { showEvent } from "./views.js";

type FeedPage = NonNullable<Output<"readFeed">>;

/** Whatever parts were asked for, a follower must hear at once when the wait ends or begins anew. */
const CHANGES_OF_STATE = ["settled", "started", "reset", "updated", "forgotten", "retired"];

function hasNews({ events, machines, removed, output, more }: FeedPage, parts: readonly FeedPart[]): boolean {
  const told = events.filter(({ entry }) => parts.includes("events") || CHANGES_OF_STATE.includes(entry.type));
  return more || told.length + machines.length + removed.length + output.length > 0;
}

export function requireOutputRole(caller: Caller): void {
  if (!hasRole(caller, "write"))
    throw new ProblemError(problem("forbidden", "Machines' output needs a key with the role write or higher."));
}

export const machineOperations = {
  listMachines({ service: { client }, named, query }) {
    const { id, state: states } = query;
    return readList<string>(query, async (afterId, count) => {
      const found = await client.query("listMachines", {
        ref: named,
        filter: { id, states, afterId, limit: count + 1 },
      });
      return buildPiece(
        found,
        count,
        (machine) => machine.id,
        (machine) => machine,
      );
    });
  },

  getMachineLog(call) {
    const { service, named, id, query } = call;
    let firstLogId: string | undefined;
    return poll(call, {
      interest: "machines",
      seconds: query.timeout,
      async read(seen, isLast) {
        const input = { ref: { ...named, id: seen?.id }, id, after: query.after };
        const found = await service.reads.readOnce(`log ${JSON.stringify(input)}`, () =>
          service.client.query("readMachineLog", input),
        );
        if (found === undefined) return {};
        const { log, handleId, version } = found;
        firstLogId ??= log.log_id;
        const hasBegunAnew = query.after > 0 && log.log_id !== firstLogId;
        const isAnswered = isLast || hasBegunAnew || log.next !== query.after || hasResult(log);
        return { current: { id: handleId, lastSeq: version }, result: isAnswered ? log : undefined };
      },
      onDeleted() {
        throw noSuchHandle(named);
      },
    });
  },

  async getFeed(call) {
    const { service, caller, named, query } = call;
    const parts: readonly FeedPart[] = query.include.length === 0 ? ["events", "machines"] : query.include;
    if (parts.includes("output")) requireOutputRole(caller);
    const [handleId, afterEvent = 0, afterChange = 0] = query.cursor ?? [];
    let position = { afterEvent, afterChange };
    const page = await poll(call, {
      interest: "machines",
      seconds: query.timeout,
      async read(seen, isLast) {
        const input = { ref: { ...named, id: seen?.id ?? handleId }, parts, ...position };
        const found = await service.reads.readOnce(`feed ${JSON.stringify(input)}`, () =>
          service.client.query("readFeed", input),
        );
        // A cursor comes from the caller, and may be that of another handle.
        if (found?.handle.project !== named.project || found.handle.name !== named.name) return {};
        const hasMoved =
          found.next.afterEvent !== position.afterEvent || found.next.afterChange !== position.afterChange;
        const isAnswered = isLast || (isHandleAlone(parts) ? hasMoved : hasNews(found, parts));
        position = found.next;
        const current = { id: found.handle.id, lastSeq: position.afterEvent + position.afterChange };
        return { current, result: isAnswered ? found : undefined };
      },
      onDeleted(): FeedPage {
        throw noSuchHandle(named);
      },
    });
    const { handle, nowMs, events, machines, removed, output, next, more } = page;
    return {
      handle: summarizeHandle(page),
      now: formatTime(nowMs),
      events: parts.includes("events") ? events.map((event) => showEvent(caller, event)) : [],
      machines,
      removed,
      output,
      next: encodeCursor([handle.id, next.afterEvent, next.afterChange]),
      more,
    };
  },
} satisfies Partial<Operations>;
