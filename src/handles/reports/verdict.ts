// What an engine should do about a handle. `state` is fixed when the handle settles, but an engine that asks later must
// not build on a success that has been overtaken since. Every engine asks here, so that none needs a rule of its own.
import { oneLine } from "../../text/sanitize.js";
import { spokenId } from "../../text/wording.js";
import { endedBadly, getRequiredCount, type Handle, type SignalRecord, type State } from "../handle.js";
import { wasEndedByLoss } from "../machines.js";
import { countReceived } from "../replacement/checkpoint.js";

interface Verdict {
  readonly verdict: State;
  readonly reason: string;
}

export function describeResult({ id, status, reason }: SignalRecord): string {
  return `${spokenId(oneLine(id, 64))} ${status === "SUCCESS" ? "succeeded" : "failed"}: ${oneLine(reason, 500)}`;
}

/** `reason` is the handle's, and `needed` is the waiter's own count, which someone else may have changed on the handle. */
export function decideVerdict(handle: Handle, reason: string, needed = 0): Verdict {
  const { state, settings, tally } = handle;
  const failed = (cause: string): Verdict => ({ verdict: "failed", reason: `${cause}: ${reason}` });
  if (tally.failures > settings.maxFailures && (state === "succeeded" || state === "timed_out"))
    return failed(
      tally.late > 0
        ? `A failure came after the handle had ${state.replace("_", " ")}`
        : `Its failures exceed max_failures, which is now ${settings.maxFailures}`,
    );
  if (state !== "succeeded") return { verdict: state, reason };

  const [received, count] = [countReceived(tally), getRequiredCount(settings)];
  if (received < count) return failed(`Only ${received} of ${count} successes still stand`);
  if (received < needed) return failed(`This wait needs ${needed}, but someone changed the handle's count to ${count}`);
  return { verdict: state, reason };
}

/** For a wait on one machine. Its result decides, and without one only a bad end of the handle does. */
export function decideMachineVerdict({ state }: Handle, reason: string, result: SignalRecord | undefined): Verdict {
  if (result === undefined) return { verdict: endedBadly(state) ? state : "pending", reason };
  return { verdict: result.status === "SUCCESS" ? "succeeded" : "failed", reason: describeResult(result) };
}

const AT_FAULT_SHOWN = 5;

/** Gives the ids of the machines that are most to blame for a bad end. `failures` are grouped by cause. */
export function listAtFault(
  handle: Handle,
  failures: readonly { ids: string[] }[],
  { lostIds, bootingIds }: { lostIds: string[]; bootingIds: string[] },
): string[] {
  if (!endedBadly(decideVerdict(handle, "").verdict)) return [];
  // One failed machine for each cause comes before the second of any. Those still booting are to blame only for a
  // deadline that has passed.
  const failedIds = [...failures.flatMap(({ ids }) => ids.slice(0, 1)), ...failures.flatMap(({ ids }) => ids.slice(1))];
  const ranOutOfTime = handle.state === "timed_out" && !wasEndedByLoss(handle);
  const unfinishedIds = ranOutOfTime ? [...lostIds, ...bootingIds] : lostIds;
  const ids = handle.state === "timed_out" ? [...unfinishedIds, ...failedIds] : [...failedIds, ...unfinishedIds];
  return ids.slice(0, AT_FAULT_SHOWN);
}
