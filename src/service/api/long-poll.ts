// A long poll: read, park until there is news, and read again.
import { noSuchHandle } from "../../problems/problem.js";
import type { Interest } from "../waiting/waiters.js";
import type { Call } from "./call.js";

/** How far a handle had come when it was last read. */
interface Seen {
  readonly id: string;
  readonly lastSeq: number;
}

interface Poll<Result, Current extends Seen> {
  readonly interest: Interest;
  readonly wakesOnHold?: boolean;
  readonly seconds: number;
  /** Where an earlier request of the same wait left off. */
  readonly from?: Current;
  /** Gives no `result` while there is nothing to tell, unless it `isLast`. Gives no `current` if there is no handle. */
  readonly read: (seen: Seen | undefined, isLast: boolean) => Promise<{ current?: Current; result?: Result }>;
  /** Gives the answer when the handle is deleted meanwhile, from how it last stood. */
  readonly onDeleted: (last: Current) => Result;
}

export async function poll<Result, Current extends Seen>(
  call: Call,
  { interest, wakesOnHold, seconds, from, read, onDeleted }: Poll<Result, Current>,
) {
  const untilMs = performance.now() + seconds * 1000;
  let seen = from;
  let isLast = seconds === 0;
  for (;;) {
    // From the second read on it goes by the handle's id, since another handle may have taken the name.
    const { current, result } = await read(seen, isLast);
    if (result !== undefined) return result;
    if (current === undefined) {
      if (seen === undefined) throw noSuchHandle(call.named);
      return onDeleted(seen);
    }
    seen = current;
    const limits = { untilMs, left: call.watchCaller(), wakesOnHold };
    isLast = (await call.service.waiters.park(current.id, current.lastSeq, interest, limits)) === "over";
  }
}
