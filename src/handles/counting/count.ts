// What an admitted signal does to a handle: its outcome, its stored record and the tally.
import { problem, type Refusal } from "../../problems/problem.js";
import { isOperator, type Note, type Signal } from "../../signals/signal.js";
import { oneLine, quote } from "../../text/sanitize.js";
import type { Entry, Step } from "../events.js";
import { getRequiredCount, type Handle, type Outcome, type SignalRecord, type Tally } from "../handle.js";
import { countReceived, isRenewal, stampRecord } from "../replacement/checkpoint.js";
import { extendHistory } from "../replacement/senders.js";
import { NO_ID } from "./admit.js";
import { countBytes, countResults, discountMember, retally, updateTally } from "./tally.js";

export const HANDLE_LIMIT_IDS = 110_000;
export const HANDLE_LIMIT_BYTES = 64 * 1024 * 1024;
const NAMED_IDS_KEPT = 5;
const ENTRY_REASON_CHARACTERS = 500;

/** Where a failure is stored when the handle has no room for its id, and has all the failures that it takes to fail. */
export const OVERFLOW_ID = "(overflow)";

export interface AdmittedSignal {
  readonly signal: Signal;
  readonly id: string;
  readonly automatic: boolean;
  readonly stray: boolean;
  readonly source: string;
  /** An engine names the machines that hold the sender's token. */
  readonly hasInstances?: boolean;
}

interface Counted extends Step {
  readonly outcome: Outcome;
  readonly notes: Note[];
  /** What to store for the id, unless that stays as it is. */
  readonly record: SignalRecord | undefined;
}

/** As in Heat, an automatic id is the signal's number. The caller passes over those that are in use. */
export function getFirstAutomaticId(tally: Tally): number {
  return Math.max(tally.nextAutomaticId, countResults(tally) + 1);
}

export function hasRoomForId({ tally, settings }: Handle, { status }: Signal): boolean {
  if (countResults(tally) + tally.inProgress < HANDLE_LIMIT_IDS) return true;
  return status === "FAILURE" && tally.failures <= settings.maxFailures;
}

export const noRoomForId = problem("handle_full", "The handle has 110,000 ids already.", { cause: "too_many_ids" });

function decideOutcome(handle: Handle, { status }: Signal, previous: SignalRecord | undefined): Outcome {
  if (status === "PROGRESS") return "progress";
  if (previous?.status === "FAILURE" || previous?.status === status) return "duplicate";
  return handle.state === "pending" ? "counted" : "late";
}

/** Gives the sign, if there is one, that several machines use this id. */
function findIdSharing({ signal, id, source }: AdmittedSignal, previous: SignalRecord | undefined): string | undefined {
  if (previous === undefined || id === NO_ID || isOperator(source)) return undefined;
  if (previous.automatic) return "as an automatic id";
  if (previous.source !== source && !isOperator(previous.source)) return "from another address";
  const repeated = signal.status !== "PROGRESS" && signal.status === previous.status;
  return repeated && signal.dataJson !== null && signal.dataJson !== previous.dataJson ? "with other data" : undefined;
}

/** Whether a stored reason is Heat's default, which says nothing about a failure. */
export const isDefaultReason = (reason: string) => /^Signal \d+ received$/.test(reason);

function getDefaultReason(tally: Tally, { signal, id, automatic }: AdmittedSignal): string {
  if (signal.status === "PROGRESS") return "In progress";
  return `Signal ${automatic ? id : countResults(tally) + 1} received`;
}

/** Progress whose reason is blank names no stage. */
const getGivenReason = ({ status, reason }: Signal) => (status === "PROGRESS" && reason?.trim() === "" ? null : reason);

/** A repeated success keeps what it leaves out, so that a bare retry loses nothing. Bare progress keeps the stage. */
function buildRecord(handle: Handle, sent: AdmittedSignal, previous: SignalRecord | undefined, nowMs: number) {
  const { signal, id, source, automatic, stray } = sent;
  const { status, notes } = signal;
  const repeated = previous?.status === "SUCCESS" && status === "SUCCESS";
  const replaces = previous === undefined || previous.status === "PROGRESS";
  if (!replaces && (previous.status === "FAILURE" || status === "PROGRESS")) return undefined;
  const base = repeated
    ? previous
    : {
        atMs: stampRecord(handle.tally, nowMs),
        late: status !== "PROGRESS" && handle.state !== "pending",
        reason:
          status === "PROGRESS" && previous !== undefined ? previous.reason : getDefaultReason(handle.tally, sent),
        dataJson: null,
        log: null,
        sender: signal.sender,
      };
  return {
    id,
    status,
    notes,
    source,
    automatic,
    stray,
    atMs: base.atMs,
    late: base.late,
    reason: getGivenReason(signal) ?? base.reason,
    dataJson: signal.dataJson ?? base.dataJson,
    log: signal.log ?? base.log,
    requestDigest: signal.requestDigest,
    sender: base.sender,
  } satisfies SignalRecord;
}

const FULL = "the handle holds 64 MiB already";

/** Fits a record into the handle's room. Text gives way; data is refused, unless it comes with a failure. */
function fitRecord(record: SignalRecord, roomBytes: number, plainReason: string): SignalRecord | Refusal {
  if (countBytes(record) <= roomBytes) return record;
  let { notes, dataJson } = record;
  if (dataJson !== null && Buffer.byteLength(dataJson) > roomBytes) {
    const detail = `There is no room for the data: ${FULL}.`;
    if (record.status !== "FAILURE") return problem("handle_full", detail, { cause: "too_much_data" });
    notes = [...notes, { code: "handle_full", detail }];
    dataJson = null;
  }
  const lighter = { ...record, dataJson, notes };
  if (countBytes(lighter) <= roomBytes || (record.log === null && record.reason === plainReason)) return lighter;
  const reason = countBytes({ ...lighter, log: null }) <= roomBytes ? record.reason : plainReason;
  const note: Note = { code: "truncated", detail: `The log or the reason was dropped: ${FULL}.` };
  return { ...lighter, reason, log: null, notes: [...notes, note] };
}

/** Gives what to store for the id, with this result in its history too if that is wanted and there is room. */
function keepHistory(
  fitted: SignalRecord | undefined,
  previous: SignalRecord,
  result: SignalRecord,
  roomBytes: number,
): SignalRecord | undefined {
  const fitting = [extendHistory(previous, result), previous.history]
    .map((history) => ({ ...(fitted ?? previous), history }))
    .find((record) => countBytes(record) <= roomBytes);
  return fitting === undefined || (!fitted && fitting.history === previous.history) ? fitted : fitting;
}

/** Adds to the few ids that the reason line names. */
export function addNamedId(ids: readonly string[] | undefined = [], id: string): readonly string[] {
  return ids.includes(id) || ids.length >= NAMED_IDS_KEPT ? ids : [...ids, id];
}

/** Gives the timeline's entry for a result. The tally includes it. */
export function describeSignal(
  { settings, tally }: Pick<Handle, "settings" | "tally">,
  { id, status, reason, source, notes }: Pick<SignalRecord, "id" | "status" | "reason" | "source" | "notes">,
  outcome: Outcome,
): Entry {
  return {
    type: "signal",
    id,
    status,
    outcome,
    received: countReceived(tally),
    count: getRequiredCount(settings),
    reason: oneLine(reason, ENTRY_REASON_CHARACTERS),
    source,
    notes: [...notes],
  };
}

/** `stored` is the id's present record. The handle that this gives has not been judged yet. */
export function countSignal(
  before: Handle,
  sent: AdmittedSignal,
  stored: SignalRecord | undefined,
  nowMs: number,
): Counted | Refusal {
  const { signal, id, source } = sent;
  const previous = stored !== undefined && isRenewal(before, signal, source, stored) ? undefined : stored;
  const outcome = decideOutcome(before, signal, previous);
  const plainReason = getDefaultReason(before.tally, sent);
  const roomBytes = HANDLE_LIMIT_BYTES - before.tally.bytes + (stored === undefined ? 0 : countBytes(stored));
  const wanted = buildRecord(before, sent, previous, nowMs);
  const fitted = wanted && fitRecord(wanted, roomBytes, plainReason);
  if (fitted !== undefined && "code" in fitted) return fitted;

  const keepsHistory = previous !== undefined && (sent.hasInstances === true || previous.history !== undefined);
  const alone = keepsHistory ? buildRecord(before, sent, undefined, nowMs) : undefined;
  const record = previous && alone ? keepHistory(fitted, previous, alone, roomBytes) : fitted;

  const notes = [...(fitted ?? signal).notes];
  let tally = fitted?.status === "FAILURE" ? discountMember(before.tally, previous) : before.tally;
  tally = updateTally(record ? retally(tally, stored, record) : tally, { lastSignalMs: nowMs });
  const shared = findIdSharing(sent, previous);
  if (shared !== undefined) {
    const detail = `The id ${quote(id)} came before ${shared}, so several machines may share it. They count as one.`;
    notes.push({ code: "id_shared", detail });
    tally = updateTally(tally, { sharedIds: addNamedId(tally.sharedIds, id) });
  }
  if (outcome !== "progress" && tally.replacedIds?.includes(id))
    tally = updateTally(tally, { replacedIds: tally.replacedIds.filter((each) => each !== id) });
  if (sent.automatic) tally = updateTally(tally, { nextAutomaticId: Number(id) + 1 });
  if (outcome === "late") tally = updateTally(tally, { lastLateMs: nowMs });

  const reason = getGivenReason(signal) ?? (fitted ?? previous)?.reason ?? plainReason;
  const entry: Entry =
    outcome === "progress"
      ? {
          type: "progress",
          id: id === NO_ID ? null : id,
          reason: oneLine(reason, ENTRY_REASON_CHARACTERS),
          source,
          notes,
        }
      : describeSignal(
          { settings: before.settings, tally },
          { id, status: signal.status, reason, source, notes },
          outcome,
        );
  const group = outcome === "counted" || outcome === "late" ? "result" : "chatter";
  return {
    handle: Object.assign({}, before, { tally, touchedMs: nowMs }),
    group,
    entry,
    outcome,
    notes,
    record: record && fitted && shared !== undefined ? { ...record, notes } : record,
  };
}
