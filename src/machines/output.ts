// A machine's live output: how a beat's bytes become masked text, how much is kept, and for how long.
import { maskPiece, TOKEN_BEGINNING } from "../text/sanitize.js";
import type { Beat } from "./calls.js";
import { getKeptWeight, type Machine, type MachineTally, type Output, type Stream } from "./machine.js";

export const MACHINE_OUTPUT_BYTES = 64 * 1024;
const HANDLE_OUTPUT_BYTES = 64 * 1024 * 1024;
/** Output grows to this many times its share before it is trimmed, so that most beats delete nothing. */
const SLACK = 1.25;
const PIECE = /[^]{1,2048}/gu;
/** A stored piece takes room whatever its length. */
const LEAST_PIECE_WEIGHT = 32;
/** Good boots print passwords too. */
const KEPT_AFTER_SUCCESS_MS = 10 * 60_000;
/** Positions stay exact numbers, whatever offsets a sender gives. */
const FURTHEST_POSITION = 2 ** 52;

export const noOutput: Output = { position: 0, storedTo: 0, weight: 0, trimmedWeight: 0, lastSeq: 0 };

export interface Piece {
  /** Its number in the handle's feed, and that of the machine's piece before it. */
  readonly seq: number;
  readonly previousSeq: number;
  readonly text: string;
  /** The bytes that never came, or were never stored, just before it. */
  readonly dropped: number;
  /** These two are where it ends. */
  readonly position: number;
  readonly weight: number;
}

/** Gives at most the last `limit` bytes of a text, from the beginning of a character. */
export function keepLastBytes(text: string, limit: number): string {
  if (Buffer.byteLength(text) <= limit) return text;
  const bytes = Buffer.from(text);
  let start = bytes.length - limit;
  while (((bytes[start] ?? 0) & 0xc0) === 0x80) start++;
  return bytes.toString("utf8", start);
}

/** A decoder that has seen the stream's last bytes again holds the character that they may have begun. */
function decode(tail: string, bytes: string): string {
  if (!/[\x80-\xff]/.test(tail + bytes)) return bytes;
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  decoder.decode(Buffer.from(tail, "latin1"), { stream: true });
  return decoder.decode(Buffer.from(bytes, "latin1"), { stream: true });
}

/** Takes what is new in a beat. `gap` is the bytes that the stream has passed over. */
export function readStream(before: Stream, beat: Beat): { stream: Stream; text: string; gap: number } {
  const offset = (beat.offset ?? before.next) + beat.cutBytes;
  const gap = Math.max(0, offset - before.next);
  const bytes = beat.bytes.slice(Math.max(0, before.next - offset));
  if (gap === 0 && bytes === "") return { stream: before, text: "", gap };
  const { tail = "", carry = "" } = gap === 0 ? before : {};
  // A token that has lost its head would not be recognised.
  const head = gap > 0 && beat.beginsInToken ? TOKEN_BEGINNING : "";
  const masked = maskPiece(carry, head + decode(tail, bytes));
  const lastBytes = (tail + bytes).slice(-3);
  const stream = {
    name: before.name,
    firstMs: before.firstMs,
    next: offset + beat.bytes.length,
    tail: /[\x80-\xff]$/.test(lastBytes) ? lastBytes : undefined,
    carry: masked.carry || undefined,
  };
  return { stream, text: masked.text, gap };
}

/** Gives the bytes that each of a handle's machines keeps. They share equally, so no flood pushes out a hung machine's. */
function computeShareBytes({ withOutput }: MachineTally): number {
  return Math.min(MACHINE_OUTPUT_BYTES, Math.floor(HANDLE_OUTPUT_BYTES / Math.max(withOutput, 1)));
}

/** Gives the weight past which a machine's output is trimmed. */
export const computeMostWeight = (tally: MachineTally) => Math.floor(computeShareBytes(tally) * SLACK);

/** Machines that fell silent while there were few may hold more than their present share. */
export const isOverfull = ({ outputWeight }: MachineTally) => outputWeight > HANDLE_OUTPUT_BYTES * SLACK;

/** Adds text after a gap. The pieces are numbered on from the tally's `seq`. */
export function append(before: Output, text: string, gap: number, tally: MachineTally) {
  const kept = keepLastBytes(text, computeShareBytes(tally));
  const passed = Math.min(gap, Math.max(0, FURTHEST_POSITION - before.position));
  let { storedTo, weight, lastSeq } = before;
  let position = before.position + passed + Buffer.byteLength(text) - Buffer.byteLength(kept);
  const pieces = (kept.match(PIECE) ?? []).map((part, index): Piece => {
    const bytes = Buffer.byteLength(part);
    const numbers = { seq: tally.seq + index + 1, previousSeq: lastSeq, dropped: position - storedTo };
    storedTo = position += bytes;
    weight += Math.max(bytes, LEAST_PIECE_WEIGHT);
    lastSeq = numbers.seq;
    return Object.assign(numbers, { text: part, position, weight });
  });
  return { output: { position, storedTo, weight, trimmedWeight: before.trimmedWeight, lastSeq }, pieces };
}

function keepWeight(machine: Machine, weight: number): Machine {
  const { beats } = machine;
  if (beats === null) return machine;
  return { ...machine, beats: { ...beats, output: { ...beats.output, trimmedWeight: beats.output.weight - weight } } };
}

export function trimOutput(machine: Machine, tally: MachineTally): Machine {
  return getKeptWeight(machine) > computeMostWeight(tally) ? keepWeight(machine, computeShareBytes(tally)) : machine;
}

export const deleteOutput = (machine: Machine): Machine => ({ ...keepWeight(machine, 0), expiresMs: null });

/** Has the output of a machine that has succeeded deleted soon, unless it asked for it to be kept. */
export function scheduleExpiry(machine: Machine, nowMs: number): Machine {
  const expires = machine.state === "succeeded" && getKeptWeight(machine) > 0 && !machine.beats?.keepsOutput;
  const expiresMs = expires ? (machine.expiresMs ?? nowMs + KEPT_AFTER_SUCCESS_MS) : null;
  return expiresMs === machine.expiresMs ? machine : { ...machine, expiresMs };
}

/** Output is no longer shown once its time has come, however soon it is deleted. */
export const hasExpired = ({ expiresMs }: Pick<Machine, "expiresMs">, nowMs: number) =>
  expiresMs !== null && expiresMs <= nowMs;

/** Gives the text after a position, from the pieces that end after it. A position past the end is of an earlier log. */
export function readAfter(pieces: readonly Pick<Piece, "text" | "position">[], end: number, after: number) {
  const from = after > end ? 0 : after;
  const whole = pieces.map(({ text, position }) => keepLastBytes(text, Math.max(0, position - from))).join("");
  const text = keepLastBytes(whole, MACHINE_OUTPUT_BYTES);
  return { text, next: end, dropped: end - from - Buffer.byteLength(text) };
}
