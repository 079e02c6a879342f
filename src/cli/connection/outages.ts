import type { RetryOptions } from "../../client/index.js";
import type { LiveScreen } from "../screen/live.js";
import { dim, styled } from "../screen/text.js";
import { describeOutage } from "./explain.js";

/** Tells of each outage once, however many requests meet it, and of its end. */
export class Outages {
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
    if (wasDown) this.answered();
    return answer;
  }

  answered(): void {
    if (this.#down) this.screen.warn(dim("The server is back."));
    this.#down = false;
  }
}
