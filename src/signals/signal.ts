// The types that go into the reader of signals, and those that come out.
import type { Refusal } from "../problems/problem.js";
import type { LineChoice } from "./hints.js";
import type { RefusalCode } from "../problems/refusals.js";

export const BODY_LIMIT_BYTES = 1024 * 1024;

/** The name of one boot's beats. */
export const STREAM = /^[\w.:-]{1,64}$/;
export const STREAM_RULE = "up to 64 of A-Z a-z 0-9 . _ : -";

export const statuses = ["SUCCESS", "FAILURE", "PROGRESS"] as const;
export type Status = (typeof statuses)[number];

/** The source of a signal that was sent with an API key. Any other source is a machine's address. */
export const operatorSource = (keyName: string) => `key:${keyName}`;
export const isOperator = (source: string) => source.startsWith(operatorSource(""));

/** Something odd about a signal that was taken all the same. On a failure, a refusal's code can be a note's too. */
export interface Note {
  readonly code: RefusalCode | "truncated" | "unexpanded_variable" | "id_shared";
  readonly detail: string;
}

/** What a request says, before any handle has had its say. Tokens are masked in all of it but `dataJson`. */
export interface Signal {
  readonly status: Status;
  /** The id that the sender gave. */
  readonly id: string | null;
  /** Where none was given, what else the sender is known by, best first. A bound token outranks these. */
  readonly fallbackIds: readonly string[];
  readonly reason: string | null;
  /** JSON text, so that long numbers keep their digits. Null when the field was not sent. */
  readonly dataJson: string | null;
  readonly log: string | null;
  readonly notes: readonly Note[];
  /** The first stream of the machine's beats, which tells it from another machine with its id. */
  readonly sender?: string;
  /** The client repeats a request unasked when the answer is lost, as GNU wget does. */
  readonly mayComeTwice?: boolean;
  /** For a failure that was taken from a refused request: a hash by which a retry of that request is known. */
  readonly requestDigest?: string;
}

/** The parts of a request that can hold a signal. */
export interface SignalRequest {
  readonly method: string;
  /** As sent, without the question mark. */
  readonly query: string;
  /** The URL has a question mark, though the query may be empty, as in "$URL?$UNSET". */
  readonly announcesQuery?: boolean;
  readonly contentType: string | undefined;
  readonly contentEncoding: string | undefined;
  readonly body: Buffer;
  readonly userAgent?: string;
  /** It has a Content-Length or a Transfer-Encoding. */
  readonly announcesBody: boolean;
  /** It has an Expect header, which curl sends ahead of an upload. */
  readonly expectsContinue?: boolean;
  /** The value of a header named Status, which is no place for one. */
  readonly statusHeader?: string;
  /** The good token was in the URL, and not in a header. */
  readonly hasTokenInUrl?: boolean;
  /** It came through the API, with a key. */
  readonly isOperator?: boolean;
  /** Where the path goes on after the signal URL, as in /fail, which other services take for a status. */
  readonly wordAfterUrl?: string;
  /**
   * Set when the request was faulty on the wire (`too_large`, `bad_http`), so `body` may be only its beginning.
   * Nothing but a legible failure is taken from such a request.
   */
  readonly fault?: Refusal;
  /** The fault lies elsewhere, and all of the body is here. */
  readonly bodyIsWhole?: boolean;
  /** The last bytes of a body that is too large. */
  readonly ending?: Buffer;
}

export type Reading =
  | { readonly signal: Signal }
  /** `id` is who sent it, where that much could be read. `failure` is stored although the request is refused. */
  | {
      readonly refusal: Refusal;
      readonly id: string | null;
      readonly failure?: Signal;
      /** An id that stands in a body which could not be read. It is believed only if the handle expects it. */
      readonly likelyId?: string | null;
      readonly line?: LineChoice;
    };
