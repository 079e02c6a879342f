// Reads handles for their waiters. Waits on one handle share a query, and their answers share the bytes of its lists and
// its data, which are kept for as long as any of those answers is under way.
import type { HandleRef, Output, Wait, WaitView } from "../../engine/engine.js";
import type { Handle, SignalRecord } from "../../handles/handle.js";
import { RawJson, shareJson } from "../api/json.js";
import type { EngineClient } from "../engine-client.js";
import { SMALL_DATA_BYTES, type AnswerMemory, type Lease } from "../limits/answer-memory.js";
import type { SharedReads } from "../limits/shared-reads.js";

export interface WaitResult {
  readonly handle: Handle;
  readonly reason: string;
  readonly expect: RawJson;
  readonly missing: RawJson;
  readonly signal: SignalRecord | undefined;
  readonly data: RawJson | undefined;
}

interface WaitReading {
  /** Undefined when there is no such handle. */
  readonly current: { readonly handle: Handle; readonly lastSeq: number } | undefined;
  /** Undefined while there is nothing to tell. */
  readonly result: WaitResult | undefined;
}

type Versioned<Parts> = { readonly version: string } & Parts;

/** The newest lists and data of one handle. */
interface Cache {
  users: number;
  readonly lease: Lease;
  lists?: Versioned<{ expect: RawJson; missing: RawJson }>;
  data?: Versioned<{ json: RawJson }>;
}

const listChunks = (...parts: (RawJson | undefined)[]) =>
  parts.flatMap((part) => (typeof part?.content === "object" ? part.content : []));

const listCachedChunks = ({ lists, data }: Cache) => listChunks(lists?.expect, lists?.missing, data?.json);

function updateCache(cache: Cache, changes: Pick<Cache, "lists" | "data">): void {
  cache.lease.drop(listCachedChunks(cache));
  cache.lease.hold(listCachedChunks(Object.assign(cache, changes)));
}

/** Fills in what the engine left out of a view, from what was `held` when it was asked. */
function completeView({ version, handle, reason, ...built }: WaitView, held: Cache, cache: Cache) {
  const expect = built.lists && shareJson(built.lists.expect);
  const isAllMissing = built.lists?.missing === built.lists?.expect;
  const lists = expect
    ? { version, expect, missing: isAllMissing ? expect : shareJson(built.lists?.missing) }
    : held.lists;
  if (lists === undefined) throw new Error("The engine left out lists that are not held.");
  const data = built.data ? { version, json: new RawJson(built.data) } : held.data;
  updateCache(cache, built.data ? { lists, data } : { lists });
  return { handle, reason, expect: lists.expect, missing: lists.missing, data: data?.json };
}

export class WaitReader {
  readonly #caches = new Map<string, Cache>();

  constructor(
    private readonly client: EngineClient,
    private readonly reads: SharedReads,
    private readonly memory: AnswerMemory,
  ) {}

  /** `lease` is that of the answer which will show the result. */
  async read(ref: HandleRef, wait: Wait, lease: Lease): Promise<WaitReading> {
    const name = `${ref.project}/${ref.name}`;
    const cache = this.#caches.get(name) ?? { users: 0, lease: this.memory.lease() };
    this.#caches.set(name, cache);
    cache.users++;
    const leave = () => {
      if (--cache.users > 0) return;
      this.#caches.delete(name);
      cache.lease.release();
    };
    // Waits that need no data are never held up by those that wait for room.
    const key = `wait ${name} ${ref.id ?? ""} ${wait.data === "never"}`;
    let reading: WaitReading | undefined;
    try {
      do reading = await this.reads.readEach(key, wait, (waits) => this.#readBatch(ref, waits, cache));
      while (reading === undefined);
      return reading;
    } finally {
      if (reading?.result === undefined) leave();
      else lease.onRelease(leave);
    }
  }

  /** Gives undefined for a wait that has to be read again. */
  async #readBatch(
    ref: HandleRef,
    waits: Wait[],
    cache: Cache,
    roomBytes = SMALL_DATA_BYTES,
  ): Promise<(WaitReading | undefined)[]> {
    const held = { ...cache };
    const versions = { lists: held.lists?.version, data: held.data?.version };
    const reply: Output<"readWaits"> = await this.client.query("readWaits", { ref, waits, held: versions, roomBytes });
    if (reply.neededBytes !== undefined) {
      updateCache(cache, { data: undefined });
      return this.memory.buildLarge(reply.neededBytes, () => this.#readBatch(ref, waits, cache, Infinity));
    }
    const { current, answers } = reply;
    const views = new Map(reply.views.map((view) => [view.version, completeView(view, held, cache)]));
    return answers.map((answer) => {
      if (answer === "later") return undefined;
      if (answer === "nothing") return { current, result: undefined };
      const view = views.get(answer.version);
      return {
        current,
        result: view && { ...view, signal: answer.signal, data: answer.hasData ? view.data : undefined },
      };
    });
  }
}
