// Every change to a handle goes through a Transaction: lock, read the clock, apply the rules, and write it all together.
// So only a transaction that holds a handle's lock ever settles it, and an overdue handle times out before anything else.
import { isOverdue } from "../../handles/clock.js";
import { updateTally } from "../../handles/counting/tally.js";
import { eventLimits, type Entry, type EventGroup, type Step } from "../../handles/events.js";
import type { Handle, Tally } from "../../handles/handle.js";
import { expire, expireByLoss, judge } from "../../handles/judge.js";
import { isSilenceDue } from "../../handles/machines.js";
import { buildNotice, type Notice } from "../../handles/notices.js";
import { PAUSED_MS } from "../../handles/outages.js";
import type { FindOptions, Sql } from "../../store/database.js";
import { deleteHandleRows, insertDeletedNames } from "../../store/tables/deleted-handles.js";
import { getTrimInterval, insertEvents, trimEvents, type NewEvent } from "../../store/tables/events.js";
import { HandleCountChanges } from "../../store/tables/handle-counts.js";
import {
  findHandles,
  insertHandle,
  updateHandles,
  type HandleKey,
  type StoredHandle,
} from "../../store/tables/handles.js";
import { saveOutages, saveRun, type Run } from "../../store/tables/outages.js";
import { replaceReads } from "../../store/tables/reads.js";
import { trimRejections } from "../../store/tables/rejections.js";
import type { Effects, Loss, Settlement, UptimeRecord } from "../engine.js";
import { readHeadline, readReason, updateFirstMissing } from "../loaders/reports.js";
import { queueDeliveries } from "./outbox.js";
import { runTasks } from "../tasks/run.js";
import { MachineCache } from "./machine-cache.js";
import { SignalCache } from "./signal-cache.js";
import { keepDeletedForWaiters, keepForWaiters } from "./snapshots.js";

/** Abandons a command or a query until these handles have timed out, or have had their tasks done. */
export class Blocked extends Error {
  constructor(readonly handleIds: readonly string[]) {
    super("A handle is not ready.");
  }
}

export class Transaction {
  readonly signals: SignalCache;
  readonly machines: MachineCache;
  /** The time at which the last lock was taken. */
  nowMs = 0;
  readonly #touched = new Set<StoredHandle>();
  readonly #events: NewEvent[] = [];
  readonly #notices: Notice[] = [];
  readonly #counts = new HandleCountChanges();
  readonly #overfull = new Map<string, { stored: StoredHandle; group: EventGroup; intervals: number }>();
  readonly #changedIds: string[] = [];
  readonly #changedProjects = new Set<string>();
  readonly #settled: Settlement[] = [];
  readonly #lost: Loss[] = [];

  constructor(
    readonly sql: Sql,
    private readonly getUptime: () => UptimeRecord | undefined,
  ) {
    this.signals = new SignalCache(sql);
    this.machines = new MachineCache(sql, (stored) => this.touch(stored));
  }

  /** Waits for one handle's lock. Gives undefined if there is no such handle, and is blocked if it has tasks left. */
  async lock(key: HandleKey): Promise<StoredHandle | undefined> {
    const [stored] = await this.lockAll([key], "wait");
    if (stored !== undefined && stored.tasks.length > 0) throw new Blocked([stored.handle.id]);
    return stored;
  }

  /**
   * Locks handles, finds their lost machines, and times out those that are overdue. One that has tasks left is given as
   * it is, and may be changed by those tasks alone. Never wait for more than one, or two nodes could deadlock.
   */
  async lockAll(keys: readonly HandleKey[], mode: NonNullable<FindOptions["lock"]>): Promise<StoredHandle[]> {
    const locked = await findHandles(this.sql, keys, mode);
    const nowMs = (this.nowMs = await this.sql.now());
    const due = locked.filter(
      ({ handle, tasks }) => (isOverdue(handle, nowMs) || isSilenceDue(handle, nowMs)) && tasks.length === 0,
    );
    const uptime = this.getUptime();
    if (due.length > 0 && uptime !== undefined) await this.saveUptime(uptime, nowMs);
    for (const stored of due) {
      if (isSilenceDue(stored.handle, nowMs)) {
        stored.tasks.push({ kind: "findLosses" });
        await runTasks(this, stored);
      } else {
        await this.change(stored, expire(stored.handle, nowMs));
      }
    }
    return locked;
  }

  /** This node's run. */
  get run(): Run | undefined {
    return this.getUptime()?.run;
  }

  async saveUptime({ run, outages, awakeMs, isStopped = false }: UptimeRecord, nowMs: number): Promise<void> {
    await saveRun(this.sql, run, nowMs, isStopped);
    const pausedMs = awakeMs === undefined ? 0 : Date.now() - awakeMs;
    const pause = { id: `${run.id} ${String(awakeMs)}`, cause: "slow", fromMs: nowMs - pausedMs, toMs: nowMs } as const;
    await saveOutages(this.sql, pausedMs > PAUSED_MS ? [...outages, pause] : outages);
  }

  /** Stores a new handle. Gives undefined when its name is taken. */
  async add({ handle, group, entry }: Step): Promise<StoredHandle | undefined> {
    const stored = await insertHandle(this.sql, judge(handle, this.nowMs));
    if (stored === undefined) return undefined;
    this.#counts.add(stored.handle, 1);
    this.addEvent(stored, group, entry);
    return stored;
  }

  /** Takes a rule's step: adds its event, and changes the handle. */
  apply(stored: StoredHandle, { handle, group, entry }: Step): Promise<void> {
    this.addEvent(stored, group, entry, handle.generation);
    return this.change(stored, handle);
  }

  /** Replaces the handle's facts, and judges it anew. */
  async change(stored: StoredHandle, changed: Handle): Promise<void> {
    const before = stored.handle;
    const isReopened = before.state !== "pending" && changed.state === "pending";
    if (isReopened) await this.keepForWaiters(stored);
    if (isReopened && before.tally.late > 0) stored.tasks.push({ kind: "clearLateFlags" });
    stored.handle = judge(changed, this.nowMs);
    if (changed.machines.watched + changed.machines.lost > 0) this.#judgeMachines(stored, before, isReopened);
    this.touch(stored);
    this.noteListChange(before.project);
    if ((isReopened || before.state === "pending") && stored.handle.state !== "pending") await this.#settle(stored);
  }

  /** A start or a new `lost_after` can make a lost machine a booting one again. Until that is done, no loss counts. */
  #judgeMachines(stored: StoredHandle, before: Handle, isReopened: boolean): void {
    const { handle, tasks } = stored;
    const isOpened = isReopened || handle.startedMs !== before.startedMs;
    if (isOpened) stored.handle = { ...handle, machines: { ...handle.machines, openedMs: this.nowMs } };
    if ((isOpened && handle.machines.lost > 0) || handle.settings.lostAfterSeconds !== before.settings.lostAfterSeconds)
      tasks.push({ kind: "retimeMachines" }, { kind: "findLosses" });
    if (!tasks.some(({ kind }) => kind === "findLosses")) stored.handle = expireByLoss(stored.handle, this.nowMs);
  }

  /** Has the handle's row written when the transaction is saved. */
  touch(stored: StoredHandle): void {
    this.#touched.add(stored);
  }

  /** Tells those who watch the project's lists. The empty name stands for the rejections that name no handle. */
  noteListChange(project: string): void {
    if (!this.#changedProjects.has(project)) this.#counts.addChange(project);
    this.#changedProjects.add(project);
  }

  /** Changes the tally, and does not judge the handle. */
  changeTally(stored: StoredHandle, changes: Partial<Tally>): void {
    stored.handle = { ...stored.handle, tally: updateTally(stored.handle.tally, changes) };
    this.touch(stored);
  }

  keepForWaiters(stored: StoredHandle, resultMs?: number): Promise<void> {
    return keepForWaiters(this.sql, stored, this.nowMs, resultMs);
  }

  async #settle(stored: StoredHandle): Promise<void> {
    // The headline names failures from their stored records. A plain success has none, and keeps the batch in one piece.
    if (stored.handle.tally.failures > 0) await this.signals.flush();
    if (stored.handle.state === "timed_out" && stored.handle.machines.lost > 0) await this.#writeEvidence(stored);
    if (stored.handle.state === "timed_out") await this.machines.flush();
    const headline = await readHeadline(this.sql, stored, this.nowMs);
    stored.handle = {
      ...stored.handle,
      headline,
      tally: updateTally(stored.handle.tally, { concludedMs: this.nowMs }),
    };
    const { project, name, state, startedMs, settledMs } = stored.handle;
    this.#settled.push({ project, name, state, startedMs, settledMs });
    this.addEvent(stored, "life", { type: "settled", state, reason: await readReason(this.sql, stored, this.nowMs) });
  }

  /** A loss can end the wait in the middle of a batch. */
  async #writeEvidence(stored: StoredHandle): Promise<void> {
    await this.signals.flush();
    await updateFirstMissing(this.sql, this.signals, stored);
  }

  /** Adds an entry to the handle's timeline, and a delivery for each webhook that wants to hear of it. */
  addEvent(stored: StoredHandle, group: EventGroup, entry: Entry, generation = stored.handle.generation): void {
    const seq = ++stored.lastSeq;
    const written = (stored.eventCounts[group] = (stored.eventCounts[group] ?? 0) + 1);
    this.touch(stored);
    if (group !== "read") this.noteListChange(stored.handle.project);
    this.#events.push({ handlePk: stored.pk, seq, group, atMs: this.nowMs, generation, entry });
    const notice = buildNotice(stored.handle, group, entry, this.nowMs);
    if (notice !== undefined) this.#notices.push(notice);
    if (entry.type === "lost")
      this.#lost.push({ project: stored.handle.project, name: stored.handle.name, id: entry.id });
    if (written <= eventLimits[group] || written % getTrimInterval(group) !== 0) return;
    const key = `${stored.pk} ${group}`;
    this.#overfull.set(key, { stored, group, intervals: 1 + (this.#overfull.get(key)?.intervals ?? 0) });
  }

  /** Deletes handles with all that belongs to them. Their rejections stay in the log. */
  async remove(removed: readonly StoredHandle[]): Promise<void> {
    await this.#write();
    for (const stored of removed) if (stored.handle.settings.reads !== null) await replaceReads(this.sql, stored, null);
    await deleteHandleRows(this.sql, await keepDeletedForWaiters(this.sql, removed, this.nowMs));
    const handles = removed.map(({ handle }) => handle);
    await insertDeletedNames(this.sql, handles, this.nowMs);
    for (const handle of handles) {
      this.#counts.add(handle, -1);
      this.noteListChange(handle.project);
      this.#changedIds.push(handle.id);
    }
  }

  /** Writes all that has changed. The engine calls this when a command has returned. */
  async save(): Promise<Effects> {
    await this.#write();
    this.sql.announce(this.#changedIds);
    const changesLists = this.#changedProjects.size > 0;
    return { changedIds: this.#changedIds, changesLists, settled: this.#settled, lost: this.#lost };
  }

  async #write(): Promise<void> {
    const { sql } = this;
    const touched = [...this.#touched];
    this.#touched.clear();
    await this.signals.flush();
    await this.machines.flush();
    await insertEvents(sql, this.#events.splice(0));
    for (const stored of touched) {
      const { handle, saved } = stored;
      if (handle.settings.expected !== null) await updateFirstMissing(sql, this.signals, stored);
      if (saved !== undefined && saved.row.state !== handle.state) {
        this.#counts.add(saved.row, -1);
        this.#counts.add(handle, 1);
      }
      // A lost machine that is heard again adds no event.
      if (saved !== undefined && saved.row.lost !== handle.machines.lost) this.noteListChange(handle.project);
      this.#changedIds.push(handle.id);
    }
    await updateHandles(sql, touched);
    await queueDeliveries(sql, this.#notices.splice(0), this.nowMs);
    await this.#counts.flush(sql);
    for (const { stored, group, intervals } of this.#overfull.values()) {
      await trimEvents(sql, stored.pk, group, intervals);
      if (group === "refusal" || group === "stranger")
        await trimRejections(sql, stored.handle.id, group === "refusal", eventLimits[group]);
    }
    this.#overfull.clear();
  }
}
