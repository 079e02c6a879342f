// Reads a machine's calls: the two requests besides signals that it sends to a handle, a beat and a read of data.
import { problem, type Refusal } from "../problems/problem.js";
import { Findings } from "../signals/findings.js";
import { dropExample } from "../signals/hints.js";
import { NAME } from "../signals/id.js";
import { STREAM, STREAM_RULE } from "../signals/signal.js";
import { readId } from "../signals/values.js";
import { maskSecrets, quote } from "../text/sanitize.js";
import { parseDuration } from "../text/time.js";

/** A little more than is kept of a machine's output, so that a secret at the cut is masked before it is cut. */
const TAKEN_BYTES = 68 * 1024;
/** So many bytes in a row tell a part of the token from other text. */
const TOKEN_PART_BYTES = 8;
const FIELD_LIMIT_CHARACTERS = 255;
const DEFAULT_WAIT_SECONDS = 25;
const LONGEST_WAIT_SECONDS = 43_200;

export interface Beat {
  readonly id: string | null;
  /** Empty when none was given. */
  readonly stream: string;
  /** With none, the bytes follow those that came last. */
  readonly offset: number | null;
  /** The end of the body, as Latin-1, and how many bytes came before that. */
  readonly bytes: string;
  readonly cutBytes: number;
  /** The bytes begin with a part of the sender's token. */
  readonly beginsInToken: boolean;
  readonly keepsOutput: boolean;
}

export interface DataRead {
  /** The other handle, and one of its machines. */
  readonly name: string;
  readonly id: string | null;
  readonly field: string | null;
  readonly timeoutSeconds: number;
}

export interface RefusedCall {
  readonly refusal: Refusal;
  /** Who sent it, where that much could be read. */
  readonly id: string | null;
}

export type Call = { readonly beat: Beat } | { readonly read: DataRead } | RefusedCall;

const HINTS = {
  beat: "A beat takes id, offset, stream, logs and body=log. A status goes to the endpoint itself.",
  data: "Ask for ENDPOINT/data/NAME, with id, field and timeout in the query.",
};

/** Reads a query's parameters, of which each may come once. Faults are added to `findings`. */
function readParameters(query: string, route: keyof typeof HINTS, names: readonly string[]) {
  const findings = new Findings({});
  const refuse = (detail: string) => findings.fault("invalid_query", detail, { hint: HINTS[route] });
  const given = new Map<string, string>();
  for (const [name, value] of new URLSearchParams(query)) {
    if (!names.includes(name))
      refuse(`The query has an unknown parameter${/^\w{1,20}$/.test(name) ? `, ${quote(name)}` : ""}.`);
    else if ((given.get(name) ?? value) !== value) refuse(`The parameter ${name} is given twice.`);
    given.set(name, value);
  }
  const id = readId([{ name: "id", text: given.get("id") ?? "" }], findings);

  /** An empty value counts as none. */
  function readMatching(name: string, pattern: RegExp, rule: string): string | undefined {
    const value = given.get(name)?.trim() || undefined;
    if (value !== undefined && !pattern.test(value)) refuse(`The parameter ${name} must be ${rule}.`);
    return value;
  }
  // An example line would send a signal, which this caller did not mean to.
  const findRefusal = () => findings.faults.map(dropExample)[0];
  return { id, given, readMatching, refuse, findRefusal };
}

export function readBeat(query: string, body: Buffer, token: string): { beat: Beat } | RefusedCall {
  const names = ["id", "offset", "stream", "logs", "body"];
  const { id, readMatching, findRefusal } = readParameters(query, "beat", names);
  // This changes nothing here. A server that knows no beats takes it to mean that no status is in the body.
  readMatching("body", /^log$/, "log");
  const offset = readMatching("offset", /^\d{1,15}$/, "a whole number of up to 15 digits");
  const stream = readMatching("stream", STREAM, STREAM_RULE) ?? "";
  const logs = readMatching("logs", /^(?:live|keep)$/, "live or keep");
  const refusal = findRefusal();
  if (refusal !== undefined) return { refusal, id };
  const cutBytes = Math.max(0, body.length - TAKEN_BYTES);
  const bytes = body.toString("latin1", cutBytes);
  return {
    beat: {
      id,
      stream,
      offset: offset === undefined ? null : Number(offset),
      bytes,
      cutBytes,
      beginsInToken: bytes.length >= TOKEN_PART_BYTES && token.includes(bytes.slice(0, TOKEN_PART_BYTES)),
      keepsOutput: logs === "keep",
    },
  };
}

/** `name` is as it stands in the path, decoded. */
export function readDataRequest(name: string, query: string): { read: DataRead } | RefusedCall {
  const { id, given, refuse, findRefusal } = readParameters(query, "data", ["id", "field", "timeout"]);
  if (!NAME.test(name)) refuse("The path does not end in the name of a handle.");
  // An empty variable must not turn a read of one value into a read of them all.
  for (const each of ["id", "field"]) if (given.get(each)?.trim() === "") refuse(`The parameter ${each} is empty.`);
  const field = given.get("field") ?? null;
  if (field !== null && (field.length > FIELD_LIMIT_CHARACTERS || maskSecrets(field) !== field))
    refuse(`The parameter field must be a key of up to ${FIELD_LIMIT_CHARACTERS} characters.`);
  const timeoutSeconds = parseDuration(given.get("timeout") || String(DEFAULT_WAIT_SECONDS)) ?? Infinity;
  if (timeoutSeconds > LONGEST_WAIT_SECONDS) refuse("The parameter timeout must be 0 seconds to 12 hours.");
  const refusal = findRefusal();
  return refusal === undefined ? { read: { name, id, field, timeoutSeconds } } : { refusal, id: null };
}

/** Says nothing of whether that handle exists. */
export function refuseRead(name: string): Refusal {
  return problem("read_not_allowed", `This handle's setting reads does not name ${quote(name)}.`);
}
