// Says why a request failed, in one line with the cause and the fix, and reports outages to a command that retries.
import type { ApiError, ConnectionError, RetryOptions, WaitcondError } from "../../client/index.js";
import type { LiveScreen } from "../terminal/live.js";
import { dim, styled } from "../terminal/text.js";
import type { Target } from "./target.js";

export function explainApiError({ problem }: ApiError, { url, keySource }: Target): string {
  const { code, detail, hint, request_id } = problem;
  if (code === "unauthorized") return `${url} does not accept the API key from ${keySource}.`;
  if (code === "not_found" && hint.includes("openapi.json")) return `${detail} Check the path in ${url}.`;
  if (code === "internal_error") return `${detail} Look for ${request_id} in the server's log.`;
  // That hint is for people who write their own requests.
  return hint.includes("openapi.json") ? detail : `${detail} ${hint}`;
}

const NOT_RUNNING = "Check that the server is running.";
const CAUSES: Record<string, [what: string, fix: string]> = {
  ECONNREFUSED: ["connection refused", NOT_RUNNING],
  ECONNRESET: ["the connection was closed", "Check that the server is running, and whether it needs https://."],
  ENOENT: ["no such socket", NOT_RUNNING],
  EACCES: ["permission denied", "Check the socket's owner and mode."],
  ENOTFOUND: ["no such host", "Check WAITCOND_URL."],
  EPROTO: ["the answer was not TLS", "Try http://."],
};

function describeCause(error: WaitcondError): [what: string, fix: string] {
  const { code = "" } = (error.cause ?? {}) as { code?: string };
  const fix = /CERT|VERIFY/.test(code) ? "NODE_EXTRA_CA_CERTS can name a private CA." : "Check WAITCOND_URL.";
  return CAUSES[code] ?? [error.message.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase()), fix];
}

export function explainConnectionError(error: ConnectionError, { url }: Target): string {
  const [what, fix] = describeCause(error);
  return `Cannot reach waitcond at ${url}: ${what}. ${error.status !== null && error.transient ? NOT_RUNNING : fix}`;
}

/** For how long a command that ends by itself lets the server be down at a stretch. */
export const RETRY_SECONDS = 600;

/** Words an outage for a command that goes on trying. */
function describeOutage(error: WaitcondError): string {
  return `The server is unavailable (${describeCause(error)[0].replace(/\.$/, "")}). Trying again.`;
}

/** Reports each outage once, however many requests meet it, and its end. */
export class OutageReporter {
  #down = false;

  constructor(private readonly screen: LiveScreen) {}

  readonly onRetry: NonNullable<RetryOptions["onRetry"]> = (error) => {
    if (!this.#down) this.screen.warn(styled("yellow", describeOutage(error)));
    this.#down = true;
  };

  /** Only a request made during the outage can end it, since a server that is stopping still answers older ones. */
  async probe<Answer>(request: () => PromiseLike<Answer>): Promise<Answer> {
    const wasDown = this.#down;
    const answer = await request();
    if (wasDown) this.markAnswered();
    return answer;
  }

  markAnswered(): void {
    if (this.#down) this.screen.warn(dim("The server is back."));
    this.#down = false;
  }
}
