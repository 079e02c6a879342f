// Every change to a handle goes through a ledger: lock, read the clock, apply the rules, and write it all together.
// So only a transaction that holds a handle's lock ever settles it, and an overdue handle times out before anything else.
import { laneCaps, type Entry, type Lane, type Step } from "../handles/events.js";
import type { Handle, Settings } from "../handles/handle.js";
import { expire, judge } from "../handles/judge.js";
import { DELETED_REASON } from "../handles/lifecycle.js";
import { buildNotice, type Notice } from "../handles/notices.js";
import { tallyWith } from "../handles/tally.js";
import { Census } from "./census.js";
import type { Database, Row, Sql, Value } from "./database.js";
import { addDeliveries } from "./deliveries.js";
import { readReason, readVerdict } from "./evidence.js";
import { Records } from "./records.js";
import { removeHandleRows } from "./remains.js";
import { handleFromRow, handleToRow, type HandleRow, type StoredHandle } from "./rows.js";
import { tellSettled } from "./settlements.js";
import { copyToSnapshot, isKept, isOwed, turnIntoSnapshots } from "./snapshots.js";
import { trimLane } from "./timeline.js";
import { findWitness, type Witness } from "./witness.js";

export class Ledger {
  readonly records: Records;
  nowMs = 0;
  readonly #saved = new Map<StoredHandle, { row: HandleRow; settings: Settings }>();
  readonly #touched = new Set<StoredHandle>();
  readonly #events: Row[] = [];
  readonly #notices: Notice[] = [];
  readonly #census = new Census();
  readonly #settled: Handle[] = [];
  readonly #overfull = new Map<string, { stored: StoredHandle; lane: Lane }>();

  private constructor(
    readonly sql: Sql,
    private readonly witness: Witness | undefined,
  ) {
    this.records = new Records(sql);
  }

  /** One transaction, saved when `work` returns. */
  static async write<Result>(database: Database, work: (ledger: Ledger) => Promise<Result>): Promise<Result> {
    const { result, settled } = await database.write(async (sql) => {
      const ledger = new Ledger(sql, findWitness(database));
      const result = await work(ledger);
      await ledger.#save();
      return { result, settled: ledger.#settled };
    });
    tellSettled(database, settled);
    return result;
  }

  /** Locks those of the handles that exist. Always in the order of their ids, so that two nodes cannot deadlock. */
  lockByIds(ids: Iterable<string>): Promise<StoredHandle[]> {
    return this.#lock([...new Set(ids)].sort().map((id) => ({ id })));
  }

  async lockByName(project: string, name: string): Promise<StoredHandle | undefined> {
    return (await this.#lock([{ project, name }]))[0];
  }

  async #lock(keys: Row[]): Promise<StoredHandle[]> {
    const rows = await this.sql.find<HandleRow>("handles", keys, { lock: true });
    this.nowMs = await this.sql.now();
    if (rows.some(({ due_ms }) => due_ms !== null && due_ms <= this.nowMs))
      await this.witness?.save(this.sql, this.nowMs);
    const locked = [];
    for (const row of rows) {
      const stored = this.#track(row);
      const handle = expire(stored.handle, this.nowMs);
      if (handle !== stored.handle) await this.change(stored, handle);
      locked.push(stored);
    }
    return locked;
  }

  #track(row: HandleRow): StoredHandle {
    const stored = handleFromRow(row);
    this.#saved.set(stored, { row, settings: stored.handle.settings });
    return stored;
  }

  /** Stores a new handle. Undefined when its name is taken. */
  async add(step: Step): Promise<StoredHandle | undefined> {
    const unsaved = handleToRow({ pk: 0, handle: judge(step.handle, this.nowMs), lastSeq: 0, lanes: {} });
    const fields = Object.entries(unsaved).filter(([column]) => column !== "pk");
    const columns = fields.map(([column]) => column);
    const [row] = await this.sql.query<HandleRow>(
      `INSERT INTO handles (${columns.join()}) VALUES (${columns.map(() => "?").join()})
       ON CONFLICT (project, name) DO NOTHING RETURNING *`,
      fields.map(([, value]) => value),
    );
    if (row === undefined) return undefined;
    const stored = this.#track(row);
    this.#census.add(row, 1);
    this.addEvent(stored, step.lane, step.entry);
    return stored;
  }

  /** Takes a rule's step, and judges the handle anew. */
  apply(stored: StoredHandle, { handle, lane, entry }: Step): Promise<void> {
    this.addEvent(stored, lane, entry, handle.generation);
    return this.change(stored, handle);
  }

  /** The same for a change that has no entry of its own. */
  async change(stored: StoredHandle, changed: Handle): Promise<void> {
    const before = stored.handle;
    const reopened = before.state !== "pending" && changed.state === "pending";
    if (reopened) await this.keepForWaiters(stored);
    stored.handle = judge(changed, this.nowMs);
    this.#touched.add(stored);
    if (reopened && before.tally.late > 0) {
      await this.records.flush();
      await this.sql.query("UPDATE signals SET late = 0 WHERE handle_pk = ? AND late = 1", [stored.pk]);
    }
    if ((reopened || before.state === "pending") && stored.handle.state !== "pending") await this.#conclude(stored);
  }

  /**
   * Comes before a change that undoes the handle's settlement or takes results away, and leaves a snapshot if a waiter
   * may not have heard of them yet. `resultMs` is no earlier than the newest result that will go.
   */
  async keepForWaiters(stored: StoredHandle, resultMs?: number): Promise<void> {
    const { handle } = stored;
    const verdictsMs = [resultMs, handle.state === "pending" ? undefined : handle.tally.concludedMs];
    if (!isOwed(this.nowMs, ...verdictsMs) || (await isKept(this.sql, handle, this.nowMs, ...verdictsMs))) return;
    await this.records.flush();
    await copyToSnapshot(this.sql, stored, this.nowMs);
    stored.handle = { ...handle, tally: tallyWith(handle.tally, { concludedMs: undefined }) };
  }

  async #conclude(stored: StoredHandle): Promise<void> {
    // The verdict names failures from their stored records. A plain success has none, and keeps the batch in one piece.
    if (stored.handle.tally.failures > 0) await this.records.flush();
    const verdict = await readVerdict(this.sql, stored, this.nowMs);
    const tally = tallyWith(stored.handle.tally, { concludedMs: this.nowMs });
    const handle = (stored.handle = { ...stored.handle, verdict, tally });
    this.#settled.push(handle);
    const reason = await readReason(this.sql, stored, this.nowMs);
    this.addEvent(stored, "life", { type: "settled", state: handle.state, reason });
  }

  /** Adds an entry to the handle's timeline, and a delivery for each webhook that wants to hear of it. */
  addEvent(stored: StoredHandle, lane: Lane, entry: Entry, generation = stored.handle.generation): void {
    const seq = ++stored.lastSeq;
    const written = (stored.lanes[lane] = (stored.lanes[lane] ?? 0) + 1);
    this.#touched.add(stored);
    this.#events.push({ handle_pk: stored.pk, seq, lane, at_ms: this.nowMs, generation, entry: JSON.stringify(entry) });
    const notice = buildNotice(stored.handle, lane, entry, this.nowMs);
    if (notice !== undefined) this.#notices.push(notice);
    // Trimming at every tenth of the cap spreads its cost thin.
    if (written > laneCaps[lane] && written % (laneCaps[lane] / 10) === 0)
      this.#overfull.set(`${stored.pk} ${lane}`, { stored, lane });
  }

  /** Deletes handles with all that hangs on them. Their rejections stay in the log. */
  async remove(handles: readonly StoredHandle[]): Promise<void> {
    await this.#save();
    // A waiter needs no snapshot to learn of the deletion itself.
    const owed = handles.filter(({ handle: { tally, verdict } }) =>
      isOwed(this.nowMs, tally.lastSignalMs, verdict === DELETED_REASON ? undefined : tally.concludedMs),
    );
    await turnIntoSnapshots(this.sql, owed, this.nowMs);
    await removeHandleRows(
      this.sql,
      handles.filter((stored) => !owed.includes(stored)),
    );
    for (const { handle } of handles) this.#census.add(handle, -1);
    const deleted_ms = this.nowMs;
    await this.sql.insert(
      "deleted_handles",
      handles.map(({ handle: { id, project, name } }) => ({ id, project, name, deleted_ms })),
    );
    this.sql.announce(handles.map(({ handle }) => handle.id));
  }

  async #save(): Promise<void> {
    const touched = [...this.#touched];
    this.#touched.clear();
    await this.records.flush();
    await this.sql.insert("events", this.#events.splice(0));
    await this.#saveHandles(touched);
    await addDeliveries(this.sql, this.#notices.splice(0), this.nowMs);
    await this.#census.flush(this.sql);
    for (const { stored, lane } of this.#overfull.values()) await trimLane(this.sql, stored, lane);
    this.#overfull.clear();
    this.sql.announce(touched.map(({ handle }) => handle.id));
  }

  /** Writes only the columns that changed, since naming an indexed one rewrites its index entry even if it is the same. */
  async #saveHandles(handles: readonly StoredHandle[]): Promise<void> {
    const changed = new Set<keyof HandleRow>();
    const rows = handles.map((stored): HandleRow => {
      const { settings } = stored.handle;
      const saved = this.#saved.get(stored);
      const before = saved?.row;
      const row = handleToRow(stored, settings === saved?.settings ? saved.row.settings : undefined);
      let column: keyof HandleRow;
      for (column in row) if (row[column] !== before?.[column]) changed.add(column);
      if (before !== undefined && before.state !== row.state) {
        this.#census.add(before, -1);
        this.#census.add(row, 1);
      }
      this.#saved.set(stored, { row, settings });
      return row;
    });
    if (changed.size === 0) return;
    const columns = ["pk" as const, ...[...changed].sort()];
    const parts = rows.map((row) => {
      const part: Record<string, Value> = {};
      for (const column of columns) part[column] = row[column];
      return part;
    });
    await this.sql.update("handles", "pk", parts);
  }
}
