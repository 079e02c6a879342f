// The reason line. Its beginning, the headline, is fixed when the handle settles; what follows stays up to date.
// Every part is bounded, so the line is.
import { problemTypes } from "../../problems/problem.js";
import { oneLine, shortenId } from "../../text/sanitize.js";
import { formatDuration, formatSpan } from "../../text/time.js";
import { plural, spokenId } from "../../text/wording.js";
import { computeTimeoutEndMs } from "../clock.js";
import { NO_ID } from "../counting/admit.js";
import { isDefaultReason } from "../counting/count.js";
import { countMissing } from "../counting/tally.js";
import { getRequiredCount, isHeld, type Handle, type RefusalDigest, type SignalRecord } from "../handle.js";
import { hasTooFewLeft } from "../judge.js";
import { describeMachines, wasEndedByLoss, type NamedMachines } from "../machines.js";
import { describeOutages, getRoundStartMs, type Outage } from "../outages.js";
import { countReceived, countStale, isShort } from "../replacement/checkpoint.js";

/** How many of each kind the line names. */
export const NAMED = { missing: 5, failed: 3, inProgress: 2, lost: 3, watched: 3 };

const DETAIL_CHARACTERS = 280;

export type NamedSignal = Pick<SignalRecord, "id" | "reason" | "atMs">;

/** The first missing ids, the first failures, and the latest progress of ids with no result. */
export interface Evidence {
  readonly missing: readonly string[];
  readonly failed: readonly NamedSignal[];
  readonly inProgress: readonly NamedSignal[];
  readonly machines?: NamedMachines;
}

/** What has become known since the headline. */
interface Aftermath {
  readonly outages?: readonly Outage[];
  /** The first failures that came after a success or a timeout. One more than the line names shows that there are others. */
  readonly lateFailures?: readonly NamedSignal[];
}

const showId = (id: string) => shortenId(id, 40);
const andMore = (total: number, named: number) => (total > named ? ` and ${total - named} more` : "");
const joinParts = (...parts: (string | false)[]) => parts.filter((part) => part !== false).join("; ");
const nameEnd = (handle: Handle) =>
  handle.state === "timed_out" && !wasEndedByLoss(handle) ? "the deadline" : "the end";

function describeEachFailure(failed: readonly NamedSignal[], roomCharacters: number): string[] {
  return failed.map(({ id, reason }) => {
    const who = spokenId(showId(id));
    if (isDefaultReason(reason)) return `${who} failed and gave no reason`;
    return `${who} failed: ${oneLine(reason, Math.floor(roomCharacters / failed.length))}`;
  });
}

function describeFailures({ tally }: Handle, { failed }: Evidence, roomCharacters: number): string | false {
  const each = describeEachFailure(failed, roomCharacters);
  const unnamed = tally.failures - failed.length;
  return each.length > 0 && joinParts(...each, unnamed > 0 && `${unnamed} more failed`);
}

function describeLateFailures({ tally }: Handle, failed: readonly NamedSignal[]): string {
  const each = describeEachFailure(failed.slice(0, NAMED.failed), 480);
  return `afterwards ${joinParts(...each, failed.length > each.length && `more failed, ${tally.failures} in all`)}`;
}

function describeProgress(inProgress: readonly NamedSignal[], age: (atMs: number) => string): string | false {
  const each = inProgress.map(({ id, reason, atMs }) => {
    return `"${oneLine(reason, 80)}"${id === NO_ID ? "" : ` from ${showId(id)}`}, ${age(atMs)}`;
  });
  return each.length > 0 && `last progress ${each.join(", and ")}`;
}

function describeStale(stale: number): string | false {
  const some = stale === 1 ? "1 earlier success no longer counts" : `${stale} earlier successes no longer count`;
  return stale > 0 && `${some}, since machines have left or were replaced`;
}

function describeReplaced(ids: readonly string[] = []): string | false {
  return ids.length > 0 && `what ${ids.map(showId).join(", ")} had reported before being replaced no longer counts`;
}

/** As many of a detail's sentences as fit, without the last full stop. One inside quotes ends no sentence. */
function takeWholeSentences(detail: string): string | undefined {
  return /^(?:[^"]|"[^"]*")+(?=\. )/.exec(`${oneLine(detail, Infinity)} `.slice(0, DETAIL_CHARACTERS))?.[0];
}

function describeRefusal({ code, cause, detail, id }: RefusalDigest): string {
  const explanation = takeWholeSentences(detail ?? "") ?? problemTypes[code].title;
  return `${code}${cause === null ? "" : ` (${cause})`}${id === null ? "" : ` from ${showId(id)}`}: ${explanation}`;
}

/** The line up to its refusals, for a handle that is pending or is settling at this moment. */
export function renderHeadline(handle: Handle, evidence: Evidence, nowMs: number): string {
  const { state, settings, tally, deadlineMs, settledMs } = handle;
  const received = `${countReceived(tally)} of ${getRequiredCount(settings)} received`;
  if (state === "failed") {
    return joinParts(
      describeFailures(handle, evidence, 480),
      tally.malformed !== undefined &&
        settings.failOnMalformed &&
        `A signal was malformed, ${describeRefusal(tally.malformed)}`,
      tally.failures <= settings.maxFailures &&
        hasTooFewLeft(handle) &&
        "too few expected ids are left to reach the count",
      received,
    );
  }
  const endMs = state === "timed_out" ? settledMs : null;
  const isByLoss = wasEndedByLoss(handle);
  const idle = endMs !== null && !isByLoss && deadlineMs !== computeTimeoutEndMs(handle);
  const age = (atMs: number) =>
    endMs === null ? `${formatSpan(nowMs - atMs)} ago` : `${formatSpan(endMs - atMs)} before ${nameEnd(handle)}`;
  const { missing, machines = { lost: [], watched: [] } } = evidence;
  const namedIds = [...machines.lost, ...machines.watched].map(({ id }) => id);
  const inProgress = evidence.inProgress.filter(({ id }) => !namedIds.includes(id));
  // Where machines beat, the latest progress adds something only if there are others that do not.
  const isProgressTold = namedIds.length > 0 && handle.machines.booting === handle.machines.watched;
  return joinParts(
    received,
    isHeld(handle) && "the clock has not been started",
    isShort(handle) && describeStale(countStale(tally)),
    idle && `no signal for ${formatDuration(settings.idleTimeoutSeconds ?? 0)}, the idle timeout`,
    isByLoss && `ended early by lost_after of ${formatDuration(settings.lostAfterSeconds ?? 0)}`,
    missing.length > 0 && `missing ${missing.map(showId).join(", ")}${andMore(countMissing(handle), missing.length)}`,
    isShort(handle) && describeReplaced(tally.replacedIds),
    describeFailures(handle, evidence, 150),
    ...describeMachines(handle, machines, endMs ?? nowMs),
    describeProgress(isProgressTold ? inProgress.filter(({ id }) => id === NO_ID) : inProgress, age),
    endMs !== null &&
      evidence.inProgress.length === 0 &&
      tally.lastSignalMs !== undefined &&
      `last signal ${age(tally.lastSignalMs)}`,
  );
}

/** Why a handle that timed out may have heard less than was sent. */
function explainSilence(handle: Handle, outages: readonly Outage[]): string | false {
  const { tally, startedMs, settledMs } = handle;
  if (startedMs === null || settledMs === null) return false;
  const lost = "so a signal may have been lost";
  const during = describeOutages(outages, startedMs, settledMs);
  if (during !== undefined) return `during the wait ${during}, ${lost}`;
  if (tally.lastSignalMs !== undefined || tally.rejections > 0 || handle.machines.known > 0) return false;
  const before = describeOutages(outages, getRoundStartMs(handle), startedMs);
  if (before !== undefined) return `before the clock started ${before}, ${lost}`;
  return "nothing ever reached this handle, so check that the script ran and that the machine can reach the endpoint";
}

export function renderReason(
  handle: Handle,
  headline: string,
  { outages = [], lateFailures = [] }: Aftermath = {},
): string {
  const { state, tally, settledMs } = handle;
  const { lastRefusal, sharedIds = [], late, lastLateMs } = tally;
  const rejections = tally.rejections - (tally.pastRejections ?? 0);
  const toldAlready = state === "failed" && tally.malformed !== undefined && rejections === 1;
  return joinParts(
    headline,
    lateFailures.length > 0 && describeLateFailures(handle, lateFailures),
    lastRefusal !== undefined &&
      !toldAlready &&
      `${plural(rejections, "signal")} refused${rejections > 1 ? ", the last" : ""} for ${describeRefusal(lastRefusal)}`,
    sharedIds.length > 0 &&
      `several senders seem to share the ${sharedIds.length > 1 ? "ids" : "id"} ${sharedIds.map(showId).join(", ")}`,
    late > 0 &&
      lastLateMs !== undefined &&
      settledMs !== null &&
      `${plural(late, "signal")} came late, ${late > 1 ? "the last " : ""}${formatSpan(lastLateMs - settledMs)} after ${nameEnd(handle)}`,
    state === "timed_out" && explainSilence(handle, outages),
  );
}
