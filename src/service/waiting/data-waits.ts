// A machine's wait for another handle's data. Its right to read is checked before the wait, whenever its own handle's
// owner changes something, and once more after the data has been read.
import { setTimeout as sleep } from "node:timers/promises";
import type { Claims } from "../../auth/tokens.js";
import type { DataAnswer, ProjectName } from "../../engine/engine.js";
import type { ReaderOrigin } from "../../handles/replacement/plans.js";
import { describeHeld, describePending } from "../../handles/reports/data-reads.js";
import type { DataRead } from "../../machines/calls.js";
import { problem, type Problem } from "../../problems/problem.js";
import type { EngineClient } from "../engine-client.js";
import { SMALL_DATA_BYTES, type AnswerMemory, type Lease } from "../limits/answer-memory.js";
import type { SharedReads } from "../limits/shared-reads.js";
import { Waiters, type WakeCause } from "./waiters.js";

/** Nothing tells of a handle that is created, or of a plan that is over, so these are looked up this often. */
const POLL_MS = 500;

export type Data = Extract<DataAnswer, { chunks: unknown }>;

interface Request {
  readonly claims: Claims;
  readonly read: DataRead;
  /** That of the answer which will show the data. */
  readonly lease: Lease;
  readonly left: AbortSignal;
}

interface Reader {
  readonly project: string;
  readonly ownerChanges: number;
  readonly origin: ReaderOrigin;
}

export class DataWaits {
  /** These are apart from the API's waiters, so that machines cannot crowd out engines. */
  readonly #waiters: Waiters;
  /** Those who wait for a name that no handle has share one poll of it. */
  readonly #awaitedNames = new Map<string, Set<() => void>>();
  count = 0;

  constructor(
    private readonly client: EngineClient,
    private readonly reads: SharedReads,
    private readonly memory: AnswerMemory,
    private readonly limit: number,
  ) {
    this.#waiters = new Waiters(client, client.pacer, Infinity);
  }

  stop(): void {
    this.#waiters.stop();
  }

  /** When this gives data, the caller must record the read, which checks the right to read once more. */
  async wait(request: Request): Promise<Data | Problem | "not allowed"> {
    const { claims, read } = request;
    const untilMs = performance.now() + read.timeoutSeconds * 1000;
    const findReader = () =>
      this.reads.readOnce(`reader ${claims.tokenId} ${read.name}`, () =>
        this.client.query("findReader", { claims, name: read.name }),
      );
    let reader = await findReader();
    for (let isLast = read.timeoutSeconds === 0; reader !== undefined;) {
      const answer = await this.#read(reader, request);
      if ("chunks" in answer) return answer;
      if ("problem" in answer) return (await findReader()) === undefined ? "not allowed" : answer.problem;
      if (isLast) return "current" in answer ? describePending(read) : describeHeld(read);
      if (this.count >= this.limit)
        return problem("too_many_waiters", `${this.limit} machines are waiting for data already.`);
      const cause = await this.#park(request, reader, "current" in answer ? answer.current : "held", untilMs);
      if (cause === "owner") reader = await findReader();
      isLast = cause === "over";
    }
    return "not allowed";
  }

  async #read(
    { project, origin }: Reader,
    { read, lease }: Request,
  ): Promise<Exclude<DataAnswer, { neededBytes: number }>> {
    const query = async (roomBytes: number) => {
      const answer = await this.client.query("readOthersData", { project, origin, read, roomBytes });
      if ("chunks" in answer) lease.hold(answer.chunks);
      return answer;
    };
    const answer = await this.reads.readOnce(
      `data ${JSON.stringify([project, origin, read.name, read.id, read.field])}`,
      async () => {
        const small = await query(SMALL_DATA_BYTES);
        return "neededBytes" in small ? this.memory.buildLarge(small.neededBytes, () => query(Infinity)) : small;
      },
    );
    if ("neededBytes" in answer) throw new Error("The engine left out the data.");
    if ("chunks" in answer) lease.hold(answer.chunks);
    return answer;
  }

  /** Resolves when a handle has this name, unless the wait is given up first. */
  #awaitName(named: ProjectName, givenUp: AbortSignal): Promise<"news"> {
    const key = `${named.project}/${named.name}`;
    const waiting = this.#awaitedNames.get(key) ?? new Set();
    if (!this.#awaitedNames.has(key)) void this.#pollName(key, named, waiting);
    return new Promise((resolve) => {
      const wake = () => resolve("news");
      waiting.add(wake);
      givenUp.addEventListener("abort", () => waiting.delete(wake));
    });
  }

  async #pollName(key: string, named: ProjectName, waiting: Set<() => void>): Promise<void> {
    this.#awaitedNames.set(key, waiting);
    // If the database cannot be read, each waiter reads for itself, and so learns that.
    do await sleep(POLL_MS, undefined, { ref: false });
    while (waiting.size > 0 && !(await this.client.query("hasHandle", named).catch(() => true)));
    this.#awaitedNames.delete(key);
    for (const wake of waiting) wake();
  }

  /** Waits for news of the other handle, or for a change by the owner of the machine's own. */
  async #park(
    { claims, read, left }: Request,
    { project, ownerChanges }: Reader,
    other: { id: string; lastSeq: number } | "held" | undefined,
    untilMs: number,
  ): Promise<WakeCause | "owner"> {
    const woken = new AbortController();
    const limits = { untilMs, left: woken.signal };
    const wake = () => woken.abort();
    if (left.aborted) return "over";
    left.addEventListener("abort", wake);
    this.count++;
    try {
      return await Promise.race([
        this.#waiters
          .park(claims.handleId, ownerChanges, "owner", limits)
          .then((cause) => (cause === "news" ? "owner" : cause)),
        other === undefined
          ? this.#awaitName({ project, name: read.name }, woken.signal)
          : other === "held"
            ? sleep(POLL_MS, "news" as const, { ref: false })
            : this.#waiters.park(other.id, other.lastSeq, read.id === null ? "end" : { id: read.id }, limits),
      ]);
    } finally {
      this.count--;
      left.removeEventListener("abort", wake);
      wake();
    }
  }
}
