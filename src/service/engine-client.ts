// The service's side of the engine. It turns failures into errors, passes on what each command has committed, and
// asks again once a handle that was in the way has timed out or had its tasks done.
import type { CommandName, Effects, Engine, Input, Output, QueryName } from "../engine/engine.js";
import { unwrap } from "../threads/rpc.js";
import { Pacer } from "./limits/pacer.js";
import { recordSafely, type Log } from "./telemetry/log.js";

/** This bounds the memory of results that wait for their turn. */
const QUERIES_AT_ONCE = 16;

export class EngineClient {
  /** All work for the API goes through this, so that signals never wait behind it. */
  readonly pacer = new Pacer();
  /** A timeout's reason tells of outages. Until this resolves after a start, their record may hold a false one. */
  timeoutsAllowed: Promise<void> = Promise.resolve();
  readonly #listeners: ((effects: Effects) => void)[] = [];
  readonly #advancing = new Map<string, Promise<void>>();
  readonly #queuedQueries: (() => void)[] = [];
  #queries = 0;

  constructor(
    readonly engine: Engine,
    private readonly log: Log,
  ) {}

  /** A listener that throws neither makes a commit look like a rollback, nor keeps the others from hearing. */
  onCommit(listener: (effects: Effects) => void): void {
    this.#listeners.push(listener);
  }

  async run<Name extends CommandName>(name: Name, input: Input<Name>): Promise<Output<Name>> {
    for (;;) {
      const reply = unwrap(await this.engine.run(name, input));
      if ("blockedBy" in reply) {
        await this.#unblock(reply.blockedBy);
        continue;
      }
      const { output, effects } = reply;
      if (effects !== undefined)
        for (const listener of this.#listeners) recordSafely(this.log, () => listener(effects));
      return output;
    }
  }

  async query<Name extends QueryName>(name: Name, input: Input<Name>): Promise<Output<Name>> {
    for (;;) {
      const reply = unwrap(await this.#paceQuery(() => this.engine.query(name, input)));
      if ("output" in reply) return reply.output;
      await this.#unblock(reply.blockedBy);
    }
  }

  /** Gives each result in a turn of its own, in which it can be rendered. `query` must not reject. */
  async #paceQuery<Result>(query: () => Promise<Result>): Promise<Result> {
    if (this.#queries++ >= QUERIES_AT_ONCE) await new Promise<void>((go) => this.#queuedQueries.push(go));
    const result = await query();
    await this.pacer.wait();
    this.#queries--;
    this.#queuedQueries.shift()?.();
    return result;
  }

  /** Callers who are blocked by the same handles share the work. */
  #unblock(ids: readonly string[]): Promise<void> {
    const key = ids.join();
    const advancing = this.#advancing.get(key) ?? this.#advance(ids).finally(() => this.#advancing.delete(key));
    this.#advancing.set(key, advancing);
    return advancing;
  }

  async #advance(ids: readonly string[]): Promise<void> {
    await this.timeoutsAllowed;
    while ((await this.run("advanceHandles", { ids, wait: true })).hasTasksLeft);
  }
}
