// Wraps userdata in a thread of its own, since a large YAML document takes seconds to parse. The thread runs only while
// it is in use, so an idle server does not hold the parsers in memory.
import { Worker } from "node:worker_threads";
import { problem, ProblemError } from "../../problems/problem.js";
import { Thread, unwrap } from "../../threads/rpc.js";
import type { Recipient, UserdataOptions, Wrapped } from "../../userdata/wrap.js";
import { logFault, type Log } from "../telemetry/log.js";
import type { UserdataRequest } from "./worker.js";

const IDLE_MS = 30_000;

export class UserdataWrapper {
  #thread: Thread<UserdataRequest> | undefined;
  #calls = 0;
  #isStopped = false;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(private readonly log: Log) {}

  /** Rejects with an `invalid_request` if the body or the CA cannot be used. */
  async check(body: Buffer, options: UserdataOptions): Promise<void> {
    await this.#call({ body, options });
  }

  async wrap(body: Buffer, options: UserdataOptions, recipient: Recipient): Promise<Wrapped> {
    const wrapped = await this.#call<Wrapped>({ body, options, recipient });
    return { ...wrapped, userdata: Buffer.from(wrapped.userdata) };
  }

  stop(): Promise<void> {
    this.#isStopped = true;
    return this.#endThread();
  }

  async #endThread(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    clearTimeout(this.#idleTimer);
    await thread?.stop();
  }

  /** This thread holds no state, so if it dies, the next call starts another. */
  #start(): Thread<UserdataRequest> {
    const thread = new Thread<UserdataRequest>("userdata thread", new Worker(new URL("worker.js", import.meta.url)));
    void thread.died.then((error) => {
      logFault(this.log, error, { thread: "userdata" });
      if (this.#thread === thread) this.#thread = undefined;
    });
    return thread;
  }

  async #call<Value>(request: UserdataRequest): Promise<Value> {
    if (this.#isStopped) throw new ProblemError(problem("unavailable", "The server is stopping."));
    clearTimeout(this.#idleTimer);
    this.#calls++;
    const outcome = await (this.#thread ??= this.#start()).call<Value>(request);
    if (--this.#calls === 0) this.#idleTimer = setTimeout(() => void this.#endThread(), IDLE_MS).unref();
    return unwrap(outcome);
  }
}
