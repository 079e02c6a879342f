// Tells apart the machines that have reported under one id with one token, when one has replaced another.
//
// The new machine may report before its engine has named it. The id's record is then the old machine's, and the new
// result a duplicate. So the record keeps a history: each sender's result, as it would be stored if it were alone.
import type { Stream } from "../../machines/machine.js";
import { problem } from "../../problems/problem.js";
import type { SignalRecord } from "../handle.js";

const RESULTS_KEPT = 4;

export const replacedSender = problem("machine_replaced", "It was heard from before another machine took its place.");

/** The moment of a replacement. Whoever had been heard from by this time was an earlier machine. */
export interface Cutoff {
  readonly atMs: number;
  /**
   * False when no plan gave the moment. `atMs` is then only when the earlier machine was named, and the first sender that
   * was heard from counts as that machine, however late it came.
   */
  readonly isExact: boolean;
}

function listResults(record: SignalRecord | undefined): readonly SignalRecord[] {
  return record === undefined || record.status === "PROGRESS" ? [] : (record.history ?? [record]);
}

/** Gives the history with one more result. A named sender that repeats itself adds nothing. */
export function extendHistory(previous: SignalRecord, result: SignalRecord): SignalRecord["history"] {
  const results = listResults(previous);
  const isAlike = ({ sender, status }: SignalRecord) => sender === result.sender && status === result.status;
  if (result.status === "PROGRESS" || results.length === 0) return previous.history;
  if (result.sender !== undefined && results.some(isAlike)) return previous.history;
  const others = results.filter((each, index) => index === 0 || !isAlike(each));
  if (others.length < RESULTS_KEPT) return [...others, result];
  // The first result shows who came first, and a failure that went could be followed by its sender's success.
  const spare = others.findIndex(({ status }, index) => index > 0 && status === "SUCCESS");
  return [...others.toSpliced(Math.max(spare, 1), 1), result];
}

function getCutMs({ atMs, isExact }: Cutoff, results: readonly SignalRecord[], streams: readonly Stream[]): number {
  const streamsMs = streams.map(({ firstMs = 0 }) => firstMs);
  // A machine begins no stream after its result, so it has been replaced once more, by an apply that told nobody.
  const followed = results.filter((result) => result.sender !== undefined && streamsMs.some((ms) => ms > result.atMs));
  const leastMs = Math.max(atMs, ...followed.map((result) => result.atMs));
  const heardMs = [...streamsMs, ...results.map((result) => result.atMs)];
  if (isExact || heardMs.length === 0) return leastMs;
  // A result that names no sender cannot be matched with a stream.
  const [first] = results;
  return Math.max(leastMs, first !== undefined && first.sender === undefined ? first.atMs : Math.min(...heardMs));
}

interface SeparatedSenders {
  readonly cutMs: number;
  /** The streams and senders of earlier machines. */
  readonly earlier: ReadonlySet<string>;
  /** What the new machine has said. Of its results a failure stands, and otherwise the last. */
  readonly fresh: SignalRecord | undefined;
}

/** Divides what was heard under one id between the earlier machines and the new one. */
export function separateSenders(
  record: SignalRecord | undefined,
  streams: readonly Stream[],
  cut: Cutoff,
): SeparatedSenders {
  const results = listResults(record);
  const cutMs = getCutMs(cut, results, streams);
  const said = record?.status === "PROGRESS" ? [record] : results;
  const earlier = new Set([
    ...streams.filter(({ firstMs = 0 }) => firstMs <= cutMs).map(({ name }) => name),
    ...said.filter(({ atMs }) => atMs <= cutMs).map(({ sender = "" }) => sender),
  ]);
  earlier.delete("");
  const later = said.filter(({ atMs, sender = "" }) => atMs > cutMs && !earlier.has(sender));
  return { cutMs, earlier, fresh: later.find(({ status }) => status === "FAILURE") ?? later.at(-1) };
}
