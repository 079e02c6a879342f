// The one wait of every engine: it starts the clock if asked to, and gives one verdict. A caller repeats its request
// with each answer's cursor until the verdict is not pending.
import { encodeCursor } from "../../api/paging.js";
import { hasRole } from "../../auth/roles.js";
import { endedBadly, isHeld, type Handle } from "../../handles/handle.js";
import { DELETED_REASON } from "../../handles/lifecycle.js";
import { summarizeHandle } from "../../handles/reports/summary.js";
import { decideMachineVerdict, decideVerdict } from "../../handles/reports/verdict.js";
import { problem, ProblemError } from "../../problems/problem.js";
import type { WaitResult } from "../waiting/wait-reader.js";
import type { Operations, RouteCall } from "./call.js";
import { poll } from "./long-poll.js";
import { showSignal } from "./views.js";

type VerdictCall = RouteCall<"awaitVerdict">;

/** Short enough for the idle limits of common proxies. */
const USUAL_SECONDS = 25;

/** Gives no result if the handle was deleted during the wait. */
async function startAndWait(call: VerdictCall) {
  const { service, named, lease, body } = call;
  const { start = false, id, cursor } = body;
  let from = cursor && { id: cursor[0], lastSeq: cursor[1] };
  let started = false;
  async function startClock(reopens: boolean) {
    const done = await service.client.run("startHandle", { named, handleId: from?.id, reopens });
    started ||= done.started;
    return { id: done.id, lastSeq: done.lastSeq };
  }

  // Only a wait's first request reopens. To a later one, a bad end is the verdict that it has been waiting for.
  if (start && from === undefined) from = await startClock(true);
  let position = from;
  const result = await poll<WaitResult | null, { id: string; lastSeq: number }>(call, {
    interest: id === undefined ? "end" : { id },
    wakesOnHold: start,
    // The first answer comes at once, so that a caller who loses it has hardly begun to wait.
    seconds: body.timeout ?? (cursor === undefined ? 0 : USUAL_SECONDS),
    from,
    async read(seen, isLast) {
      const wait = { id, seenSeq: seen?.lastSeq, isLast, data: body.data ? "onSuccess" : "never" } as const;
      const read = () => service.waitReader.read({ ...named, id: seen?.id }, wait, lease);
      let reading = await read();
      // A reset or a reopening can hold the clock again, and a wait with no deadline would never end.
      const shown = reading.result?.handle ?? reading.current?.handle;
      if (start && shown !== undefined && isHeld(shown)) {
        await startClock(false);
        reading = await read();
      }
      const current = reading.current && { id: reading.current.handle.id, lastSeq: reading.current.lastSeq };
      position = current ?? position;
      return { current, result: reading.result };
    },
    onDeleted: () => null,
  });
  return { result, started, cursor: encodeCursor([position?.id ?? "", position?.lastSeq ?? 0]) };
}

/** The verdict stands whatever becomes of this, since the handle may be gone or reset by now. */
async function readAtFault({ service, caller, named }: VerdictCall, { id, generation }: Handle) {
  const input = { ref: { ...named, id }, withLogs: hasRole(caller, "write") };
  // It does not take its turn among the handle's searches, of which any number may be waiting.
  const found = await service.reads
    .readOnce(`at fault ${JSON.stringify(input)}`, () => service.client.query("readAtFault", input))
    .catch((error: unknown) => {
      if (error instanceof ProblemError) return undefined;
      throw error;
    });
  return found?.generation === generation ? found.machines : [];
}

export const verdictOperations = {
  async awaitVerdict(call) {
    const { service, caller, named, body } = call;
    if ((body.start || body.data) && !hasRole(caller, "write"))
      throw new ProblemError(
        problem("forbidden", "To start the clock or get the data, a wait needs a key with the role write or higher."),
      );
    const { result, started, cursor } = await startAndWait(call);
    const url = `${service.settings.publicUrl}/#/handles/${named.name}?project=${named.project}`;
    const common = { started, cursor, url };
    if (result === null) return { verdict: "cancelled", reason: DELETED_REASON, ...common, handle: null, at_fault: [] };

    const { handle, reason, expect, missing, signal, data } = result;
    const decided =
      body.id === undefined ? decideVerdict(handle, reason, body.count) : decideMachineVerdict(handle, reason, signal);
    return {
      ...decided,
      ...common,
      handle: { ...summarizeHandle(result), expect, missing },
      signal: body.id === undefined ? undefined : signal ? showSignal(caller, signal) : null,
      data: decided.verdict === "succeeded" ? data : undefined,
      at_fault: endedBadly(decided.verdict) && signal === undefined ? await readAtFault(call, handle) : [],
    };
  },
} satisfies Partial<Operations>;
