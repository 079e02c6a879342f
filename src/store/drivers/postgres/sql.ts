// The statements of one transaction. They are pipelined: one that gives no rows is sent without waiting for its answer,
// and if it fails, so does the next that is waited for. None is a named statement, which a pooler could not follow.
import type pg from "pg";
import { listColumns, type FindOptions, type Row, type Sql, type Value } from "../../database.js";
import { LockConflict, toCommitFault, toFault } from "./faults.js";
import { isWaitCancelled, WaitCancelled } from "./standby.js";

const NOW = "SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint AS now_ms";

/** PostgreSQL refuses NUL and lone surrogates. Stored text is JSON-encoded, so they come only in what is looked up. */
const storable = <Given>(value: Given) =>
  typeof value === "string" ? value.toWellFormed().replaceAll("\0", "\uFFFD") : value;

/** A batch as a table. Its LIMIT tells the planner the size: it would guess 100 rows, and scan a table to change one. */
const given = (table: string) => `(SELECT * FROM json_populate_recordset(NULL::${table}, $1) LIMIT $2) AS given`;
const batch = (rows: readonly Row[]) => [JSON.stringify(rows, (_, value: unknown) => storable(value)), rows.length];

const matching = (table: string, columns: string[]) =>
  columns.map((column) => `${table}.${column} = given.${column}`).join(" AND ");

function numberPlaceholders(text: string): string {
  let number = 0;
  return text.replace(/'[^']*'|\?/g, (found) => (found === "?" ? `$${++number}` : found));
}

export class PostgresSql implements Sql {
  readonly skipLocked = "FOR UPDATE SKIP LOCKED";
  /** The handles announced so far. */
  readonly changed = new Set<string>();
  readonly #begun: Promise<unknown>;
  #failure: Error | undefined;
  /** The time as read in the same trip as the last statement, if that took locks. */
  #timeOfLocks: Promise<number> | undefined;

  constructor(
    private readonly connection: pg.ClientBase,
    begin: string,
    private readonly clock: (() => number) | undefined,
    private readonly onAnswer: () => void,
  ) {
    this.#begun = this.#post(begin);
  }

  /** Answers come in order, so this one is good only if all before it were. */
  async #send<Result>(text: string, values: Value[] = [], convert = toFault): Promise<Result[]> {
    this.#timeOfLocks = undefined;
    const result = await this.connection.query(text, values).catch((error: unknown) => {
      this.#failure ??= convert(error);
    });
    if (this.#failure !== undefined) throw this.#failure;
    this.onAnswer();
    return result?.rows as Result[];
  }

  #post(text: string, values?: Value[]): Promise<unknown> {
    return this.#send(text, values).catch(() => undefined);
  }

  /** What may write waits for BEGIN's answer: had that failed, it would be committed on its own. */
  async #inTransaction(): Promise<void> {
    await this.#begun;
    if (this.#failure !== undefined) throw this.#failure;
  }

  async #change(text: string, rows: readonly Row[]): Promise<void> {
    if (rows.length === 0) return;
    await this.#inTransaction();
    void this.#post(text, batch(rows));
  }

  async #readClock(): Promise<number> {
    const [row] = await this.#send<{ now_ms: number }>(NOW);
    return Number(row?.now_ms);
  }

  async now(): Promise<number> {
    return this.clock?.() ?? this.#timeOfLocks ?? this.#readClock();
  }

  async query<Result>(text: string, values: readonly Value[] = []): Promise<Result[]> {
    await this.#inTransaction();
    return this.#send(numberPlaceholders(text), values.map(storable));
  }

  /** The inner LIMIT keeps the join a loop over the keys, so rows are found by index and locked in the order given. */
  async find<Result>(
    table: string,
    keys: readonly Row[],
    { columns = "*", lock }: FindOptions = {},
  ): Promise<Result[]> {
    if (keys.length === 0) return [];
    const one = `SELECT ${columns} FROM ${table} WHERE ${matching(table, listColumns(keys))} LIMIT 1`;
    const locking = { none: "", wait: "FOR UPDATE", skip: this.skipLocked }[lock ?? "none"];
    const found = this.#send<Result>(
      `SELECT found.* FROM ${given(table)}, LATERAL (${one} ${locking}) AS found`,
      batch(keys),
    );
    if (lock !== undefined && this.clock === undefined) this.#timeOfLocks = this.#readClock();
    return (await Promise.all([found, this.#timeOfLocks]))[0];
  }

  insert(table: string, rows: readonly Row[], onConflict?: string): Promise<void> {
    const columns = listColumns(rows).join();
    const text = `INSERT INTO ${table} (${columns}) SELECT ${columns} FROM ${given(table)}`;
    return this.#change(onConflict === undefined ? text : `${text} ON CONFLICT ${onConflict}`, rows);
  }

  update(table: string, key: string, rows: readonly Row[]): Promise<void> {
    const changes = listColumns(rows).flatMap((column) => (column === key ? [] : `${column} = given.${column}`));
    return this.#change(
      `UPDATE ${table} SET ${changes.join()} FROM ${given(table)} WHERE ${matching(table, [key])}`,
      rows,
    );
  }

  remove(table: string, keys: readonly Row[]): Promise<void> {
    return this.#change(`DELETE FROM ${table} USING ${given(table)} WHERE ${matching(table, listColumns(keys))}`, keys);
  }

  announce(handleIds: readonly string[]): void {
    for (const id of handleIds) this.changed.add(id);
  }

  /** Rejects if any statement failed, in which case even COMMIT rolls back. `last` is sent in the same trip. */
  async commit(last: string): Promise<void> {
    const onNotice = (notice: Pick<pg.DatabaseError, "routine">) => {
      if (isWaitCancelled(notice)) this.#failure ??= new WaitCancelled();
    };
    this.connection.on("notice", onNotice);
    await this.#send(`${last}; COMMIT`, [], toCommitFault).finally(() => this.connection.off("notice", onNotice));
  }

  /** Says whether the connection can be used again. A lock conflict is the only failure that leaves it so. */
  async rollBack(): Promise<boolean> {
    const answered = await this.connection.query("ROLLBACK").catch(() => undefined);
    return answered !== undefined && (this.#failure === undefined || this.#failure instanceof LockConflict);
  }
}
