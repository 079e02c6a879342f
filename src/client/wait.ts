// Repeats the request for a verdict until there is one. The server decides it, and nothing here looks at counts.
import type { AwaitedHandle, Handle, Verdict } from "../api/responses.js";
import type { Client } from "./client.js";
import { ConnectionError, UnexpectedIdError } from "./errors.js";
import type { VerdictRequest } from "./requests.js";
import { retrying, sleep, type RetryOptions } from "./retry.js";

export interface WaitOptions extends RetryOptions, Pick<VerdictRequest, "count" | "data"> {
  /** Starts a held clock, or reopens a handle that ended badly. Not for a read key. */
  start?: boolean;
  /** Waits for this one machine's result, which is then the answer's `signal`. */
  id?: string;
}

/** A handle with a wait's verdict. `reason` explains `verdict`, which can be worse than `state`. */
export type WaitOutcome = AwaitedHandle & Pick<Verdict, "verdict" | "at_fault" | "url" | "data">;

/** How far a wait has come. */
export interface WaitPosition {
  outcome: WaitOutcome;
  cursor: string;
}

/** Short enough for the idle limits of common proxies. */
export const POLL_SECONDS = 25;
/** A server that is stopping answers at once, and should not be asked again as fast as it answers. */
export const LEAST_ROUND_MS = 250;
/** The server does not end a wait for one id when the handle succeeds, so a wait that may be in vain asks often. */
const DOUBTFUL_POLL_SECONDS = 1;

/** Tells whether the handle would refuse this id. Ids match as on the server, in any letter case and composition. */
export function isUnexpected({ expect }: Handle, id: string): boolean {
  if (expect === null) return false;
  const fold = (text: string) => text.trim().toLowerCase().normalize("NFC");
  return !expect.map(fold).includes(fold(id));
}

async function ask(client: Client, name: string, options: WaitOptions, seconds: number, from?: WaitPosition) {
  const { start, id, count, data, signal } = options;
  const request = { start, id, count, data, signal, cursor: from?.cursor };
  // A retry is not held: its quick answer is what ends the outage that `retrySeconds` measures.
  const answer = await retrying(
    (attempt) => client.awaitVerdict(name, { ...request, timeout: attempt === 0 ? seconds : 0 }),
    options,
  );
  if (typeof answer.verdict !== "string")
    throw new ConnectionError("The answer has no verdict, so it is not waitcond's", 200);
  // A handle that was deleted during the first request has never been seen. Asking for it says that it is gone.
  const last = answer.handle ?? from?.outcome ?? (await client.poll(name, { timeout: 0, signal }));
  return { outcome: toOutcome(answer, last), cursor: answer.cursor };
}

/** The answer about a handle that was deleted may lack it, so `last` is how it last stood. */
function toOutcome(answer: Verdict, last: Handle): WaitOutcome {
  const { verdict, reason, at_fault, url, signal, data } = answer;
  const handle = answer.handle ?? { ...last, state: verdict, settled_at: new Date().toISOString() };
  return { ...handle, verdict, reason, at_fault, url, ...(signal !== undefined && { signal }), ...(data && { data }) };
}

/** Makes a wait's first request, which is answered at once. */
export function beginWait(client: Client, name: string, options: WaitOptions): Promise<WaitPosition> {
  return ask(client, name, options, 0);
}

export async function finishWait(client: Client, first: WaitPosition, options: WaitOptions): Promise<WaitOutcome> {
  const { id, signal } = options;
  let position = first;
  let nextRoundMs = 0;
  while (position.outcome.verdict === "pending") {
    const { outcome } = position;
    const isInVain = id !== undefined && isUnexpected(outcome, id);
    if (isInVain && outcome.state === "succeeded") throw new UnexpectedIdError(outcome, id);
    await sleep(Math.max(nextRoundMs - performance.now(), 0), signal);
    nextRoundMs = performance.now() + LEAST_ROUND_MS;
    position = await ask(client, outcome.name, options, isInVain ? DOUBTFUL_POLL_SECONDS : POLL_SECONDS, position);
  }
  return position.outcome;
}
