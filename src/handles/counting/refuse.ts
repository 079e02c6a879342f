// What a refusal does to a handle. Without a good token it changes no state, and none of its text reaches the reason.
import { problemTypes, type Refusal } from "../../problems/problem.js";
import type { ExcerptMarks } from "../../signals/excerpt.js";
import { isOperator } from "../../signals/signal.js";
import type { Step } from "../events.js";
import type { Handle, RefusalDigest } from "../handle.js";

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

/** Only a signal can fail a handle by being malformed. A beat or a read of data cannot. */
export function refuse(handle: Handle, rejection: Rejection, isSignal = true): Step {
  const { refusal, goodToken, source, requestId, excerpt, marks } = rejection;
  const { code, cause = null, detail, hint } = refusal;
  const id = goodToken ? rejection.id : null;
  const digest: RefusalDigest = { code, cause, detail: goodToken ? detail : null, id };

  const { rejections, lastRefusal, malformed } = handle.tally;
  const outranked = !goodToken && typeof lastRefusal?.detail === "string";
  // An operator sees the refusal and tries again, where a machine's script would stay broken until the timeout.
  const fromMachine = isSignal && goodToken && !isOperator(source);
  const fatal =
    fromMachine && problemTypes[code].malformed && handle.settings.failOnMalformed && handle.state === "pending";
  const tally = {
    ...handle.tally,
    rejections: rejections + 1,
    lastRefusal: outranked ? lastRefusal : digest,
    malformed: malformed ?? (fatal ? digest : undefined),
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
