// Remote procedure calls to a worker thread. Only plain data crosses between threads, so a failure travels as a value.
import { once } from "node:events";
import type { MessagePort, Worker } from "node:worker_threads";
import { problem, ProblemError, StartError, type Problem } from "../problems/problem.js";

export type Failure =
  /** An answer for the caller. `message` is for the log, and may say more than the problem does. */
  | { readonly problem: Problem; readonly message: string }
  | { readonly startError: string }
  /** A bug, with its stack. An error's other fields can hold the row that a statement was writing. */
  | { readonly fault: string };

export type Outcome<Value> = { readonly value: Value } | { readonly failure: Failure };

export function toFailure(error: unknown): Failure {
  if (error instanceof ProblemError) return { problem: error.problem, message: error.message };
  if (error instanceof StartError) return { startError: error.message };
  return { fault: error instanceof Error ? (error.stack ?? error.message) : String(error) };
}

function toError(failure: Failure): Error {
  if ("problem" in failure) return Object.assign(new ProblemError(failure.problem), { message: failure.message });
  if ("startError" in failure) return new StartError(failure.startError);
  return Object.assign(new Error(failure.fault.split("\n", 1)[0]), { stack: failure.fault });
}

export function unwrap<Value>(outcome: Outcome<Value>): Value {
  if ("failure" in outcome) throw toError(outcome.failure);
  return outcome.value;
}

type Numbered<Message> = readonly [number: number, message: Message];

/** Answers each request that comes through the port. `listTransfers` names buffers to hand over without a copy. */
export function answerCalls<Value>(
  port: MessagePort,
  answer: (request: never) => Promise<Value>,
  listTransfers: (value: Value) => ArrayBuffer[] = () => [],
): void {
  async function respond([number, request]: Numbered<never>): Promise<void> {
    try {
      const value = await answer(request);
      port.postMessage([number, { value }], listTransfers(value));
    } catch (error) {
      port.postMessage([number, { failure: toFailure(error) }]);
    }
  }
  port.on("message", (message: Numbered<never>) => void respond(message));
}

/** The calling end. A port stands in for a thread where both ends have to share one, as under a test's clock. */
export class Thread<Request> {
  /** Resolves with the cause if the thread ends without having been stopped. */
  readonly died: Promise<Error>;
  readonly #unanswered = new Map<number, (outcome: Outcome<never>) => void>();
  #nextNumber = 0;
  #isStopped = false;
  #ended: Outcome<never> | undefined;

  /** `name` is what callers are told has stopped. */
  constructor(
    private readonly name: string,
    private readonly worker: Worker | MessagePort,
  ) {
    worker.on("message", ([number, outcome]: Numbered<Outcome<never>>) => {
      this.#unanswered.get(number)?.(outcome);
      this.#unanswered.delete(number);
    });
    this.died = new Promise((resolve) => {
      const end = (cause: Error) => {
        this.#failAll();
        if (!this.#isStopped) resolve(cause);
      };
      worker.on("error", end).on("exit", (code: number) => end(new Error(`The thread exited with code ${code}.`)));
    });
  }

  /** Never rejects. Once the thread has ended, each call fails as `unavailable`, with its outcome unknown. */
  call<Value>(request: Request): Promise<Outcome<Value>> {
    if (this.#ended !== undefined) return Promise.resolve(this.#ended);
    return new Promise((resolve) => {
      this.worker.postMessage([this.#nextNumber, request]);
      this.#unanswered.set(this.#nextNumber++, resolve);
    });
  }

  async stop(): Promise<void> {
    if (this.#isStopped) return;
    this.#isStopped = true;
    this.#failAll();
    if ("terminate" in this.worker) {
      await this.worker.terminate();
    } else {
      this.worker.close();
      await once(this.worker, "close");
    }
  }

  #failAll(): void {
    const message = `The ${this.name} has stopped.`;
    const ended = (this.#ended = { failure: { problem: problem("unavailable", message), message } });
    for (const resolve of this.#unanswered.values()) resolve(ended);
    this.#unanswered.clear();
  }
}
