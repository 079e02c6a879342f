// What a refusal does to a handle. Without a good token it changes no state, and none of its text reaches the reason.
import { problemTypes, type Refusal } from "../../problems/problem.js";
import type { ExcerptMarks } from "../../signals/excerpt.js";
import { foldId } from "../../signals/id.js";
import { isOperator } from "../../signals/signal.js";
import type { Step } from "../events.js";
import type { Handle, RefusalDigest, Tally } from "../handle.js";

export interface Rejection {
  readonly refusal: Refusal;
  readonly goodToken: boolean;
  /** Who sent it, where that is known. */
  readonly id: string | null;
  readonly source: string;
  readonly userAgent: string | null;
  readonly requestId: string;
  readonly excerpt: string;
  readonly marks?: ExcerptMarks;
}

export interface LoggedRefusal {
  readonly digest: RefusalDigest;
  /** What `markIfFatal` gave for it. */
  readonly fatalSince: number | undefined;
}

const hadGoodToken = (digest: RefusalDigest | undefined) => typeof digest?.detail === "string";

/**
 * Gives a mark if a refusal fails the wait, and all that fail one wait get the same. Only a signal can fail it by being
 * malformed. A beat or a read of data cannot.
 */
export function markIfFatal(handle: Handle, rejection: Rejection, isSignal: boolean): number | undefined {
  const { settings, state, tally } = handle;
  const { refusal, goodToken, source } = rejection;
  // An operator sees the refusal and tries again, where a machine's script would stay broken until the timeout.
  const isFromMachine = isSignal && goodToken && !isOperator(source);
  if (!(isFromMachine && problemTypes[refusal.code].malformed && settings.failOnMalformed && state === "pending"))
    return undefined;
  return tally.malformed === undefined ? tally.rejections : (tally.fatalSince ?? tally.rejections);
}

export function refuse(handle: Handle, rejection: Rejection, isSignal = true): Step {
  const { refusal, goodToken, source, requestId, excerpt, marks } = rejection;
  const { code, cause = null, detail, hint } = refusal;
  const id = goodToken ? rejection.id : null;
  const digest: RefusalDigest = { code, cause, detail: goodToken ? detail : null, id };

  const { rejections, lastRefusal, malformed } = handle.tally;
  const outranked = !goodToken && hadGoodToken(lastRefusal);
  const fatalSince = markIfFatal(handle, rejection, isSignal);
  const tally = {
    ...handle.tally,
    rejections: rejections + 1,
    lastRefusal: outranked ? lastRefusal : digest,
    ...(fatalSince !== undefined && { malformed: malformed ?? digest, fatalSince }),
  };
  return {
    handle: { ...handle, tally },
    group: goodToken ? "refusal" : "stranger",
    entry: {
      type: "rejected",
      id,
      code,
      cause,
      detail,
      hint,
      source,
      request_id: requestId,
      excerpt,
      excerpt_marks: marks,
    },
  };
}

/** A machine that was forgotten or replaced. A null id stands for all of the handle's machines. */
export interface Departure {
  readonly id: string | null;
  /** What was refused after this time came from its successor. */
  readonly untilMs?: number;
}

/** Tells whether a refusal in the tally may be from one of these machines. Only the log has its time. */
export function mayBeFrom(digest: RefusalDigest | undefined, departures: readonly Departure[]): boolean {
  const sender = digest?.id ?? null;
  return (
    hadGoodToken(digest) &&
    departures.some(({ id }) => id === null || (sender !== null && foldId(id) === foldId(sender)))
  );
}

/**
 * Takes the refusals of machines that have gone out of the reason and out of `fail_on_malformed`. `dropped` is their
 * number, and `others` are the refusals that are left, oldest first, which are needed only where `mayBeFrom` holds.
 */
export function dropRefusals(
  handle: Handle,
  departures: readonly Departure[],
  dropped: number,
  others: readonly LoggedRefusal[],
): Partial<Tally> {
  const { rejections, pastRejections = 0, fatalSince } = handle.tally;
  let { lastRefusal, malformed } = handle.tally;
  if (mayBeFrom(lastRefusal, departures))
    lastRefusal = (others.findLast(({ digest }) => hadGoodToken(digest)) ?? others.at(-1))?.digest;
  if (mayBeFrom(malformed, departures)) {
    const mayFail = handle.state === "pending" && fatalSince !== undefined;
    malformed = mayFail ? others.find((other) => other.fatalSince === fatalSince)?.digest : undefined;
  }
  // Retention may have deleted their rows already, and then `dropped` is too low.
  return { lastRefusal, malformed, pastRejections: lastRefusal === undefined ? rejections : pastRejections + dropped };
}
