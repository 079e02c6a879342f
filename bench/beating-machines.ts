// Machines that beat as a wrapper does: on a new connection each time, with a pause as long as the server asks for.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { defer } from "./cleanup.js";
import { makeFreshId } from "./load.js";
import { requireOk, Wire, type Target } from "./wire.js";

export interface BeatAnswer {
  readonly next: number;
  readonly every: number;
}

/** The pace of a server that is at ease. The machines' first beats are spread evenly over this. */
export const USUAL_PACE_SECONDS = 10;
const BEAT_BYTES = 200;
const LINE_BYTES = 100;
/** A beat that has no answer after so long is given up. */
const PATIENCE_MS = 10_000;
/** Past so many open connections a beat waits its turn, so that this process does not run out of files. */
const MOST_CONNECTIONS = 4000;
/** Setting 10,000 machines up takes a quarter of a second. Those that came due meanwhile would all beat at once. */
const SETUP_MS = 1000;

/** Makes lines of random text, since a database could compress text that repeats. */
export function makeOutput(bytes: number): string {
  const text = randomBytes(bytes).toString("base64");
  const lines = Array.from({ length: Math.ceil(bytes / LINE_BYTES) }, (_, at) =>
    text.slice(at * LINE_BYTES, (at + 1) * LINE_BYTES - 1),
  );
  return `${lines.join("\n").slice(0, bytes - 1)}\n`;
}

/** Gives the function that sends one machine's output since an offset. It throws if the beat is refused. */
export function prepareBeats(port: number, { endpoint, token }: Target, id: string) {
  const { pathname, host } = new URL(endpoint);
  const path = `${pathname}/beat?id=${id}&stream=${randomBytes(4).toString("hex")}`;
  const headers = `Host: ${host}\r\nUser-Agent: bench\r\nX-Auth-Token: ${token}\r\nConnection: close\r\n`;
  return async (offset: number, output: string): Promise<BeatAnswer> => {
    const wire = new Wire(port);
    const timer = setTimeout(() => wire.close(), PATIENCE_MS);
    try {
      const head = `POST ${path}&offset=${offset} HTTP/1.1\r\n${headers}Content-Length: ${output.length}\r\n\r\n`;
      const reply = await wire.ask(head + output);
      requireOk(reply);
      const answer = JSON.parse(reply.body) as BeatAnswer;
      if (answer.every === 0) throw new Error("A machine was told to stop.");
      return answer;
    } finally {
      clearTimeout(timer);
      wire.close();
    }
  };
}

export class BeatingMachines {
  answered = 0;
  /** Beats that were refused or got no answer, and why the first of them was. */
  missed = 0;
  firstMiss: string | undefined;
  /** The longest that a beat was sent after its time. That much of a machine's silence is not the server's doing. */
  latestMs = 0;
  slowestPaceSeconds = 0;
  /** The pace that each machine was last given. */
  readonly paceSeconds: number[] = [];
  #isStopped = false;
  #connections = 0;
  readonly #queued: (() => void)[] = [];

  /** The machines begin evenly over one pace, and take the targets in turn. */
  constructor(port: number, targets: readonly Target[], machines: number) {
    defer(() => (this.#isStopped = true));
    for (let number = 0; number < machines; number++) {
      const beat = prepareBeats(port, targets[number % targets.length] as Target, makeFreshId());
      void this.#run(number, beat, SETUP_MS + (number / machines) * USUAL_PACE_SECONDS * 1000);
    }
  }

  async #run(number: number, beat: ReturnType<typeof prepareBeats>, firstPauseMs: number): Promise<void> {
    let [offset, every] = [0, USUAL_PACE_SECONDS];
    for (let pauseMs = firstPauseMs; ; pauseMs = every * 1000) {
      const dueMs = performance.now() + pauseMs;
      await sleep(pauseMs, undefined, { ref: false });
      if (this.#isStopped) return;
      await this.#takeConnection();
      this.latestMs = Math.max(this.latestMs, performance.now() - dueMs);
      try {
        ({ next: offset, every } = await beat(offset, makeOutput(BEAT_BYTES)));
        this.answered++;
        this.paceSeconds[number] = every;
        this.slowestPaceSeconds = Math.max(this.slowestPaceSeconds, every);
      } catch (error) {
        this.missed++;
        this.firstMiss ??= (error as Error).message;
      }
      this.#freeConnection();
    }
  }

  async #takeConnection(): Promise<void> {
    if (this.#connections < MOST_CONNECTIONS) this.#connections++;
    else await new Promise<void>((resolve) => this.#queued.push(resolve));
  }

  #freeConnection(): void {
    const next = this.#queued.shift();
    if (next === undefined) this.#connections--;
    else next();
  }
}
