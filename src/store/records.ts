import type { SignalRecord } from "../handles/handle.js";
import type { Sql } from "./database.js";
import { recordFromRow, recordToRow, type SignalRow } from "./rows.js";

export interface RecordKey {
  readonly handle_pk: number;
  readonly id: string;
}

const REPLACE = `(handle_pk, id) DO UPDATE SET ${[
  "status",
  "at_ms",
  "late",
  "automatic",
  "stray",
  "source",
  "reason",
  "notes",
  "data",
  "log",
  "request_digest",
]
  .map((column) => `${column} = excluded.${column}`)
  .join(", ")}`;

const textOf = (handlePk: number, id: string) => `${handlePk} ${id}`;

/** The signal records that one transaction has read or changed, so that a batch reads and writes them in bulk. */
export class Records {
  /** Undefined stands for an id that is known to have no record. */
  readonly #known = new Map<string, SignalRecord | undefined>();
  readonly #changed = new Map<string, RecordKey>();

  constructor(private readonly sql: Sql) {}

  has(handlePk: number, id: string): boolean {
    return this.#known.has(textOf(handlePk, id));
  }

  async load(keys: readonly RecordKey[]): Promise<void> {
    const unknown = keys
      .filter(({ handle_pk, id }) => !this.has(handle_pk, id))
      .map(({ handle_pk, id }) => ({ handle_pk, id }));
    for (const { handle_pk, id } of unknown) this.#known.set(textOf(handle_pk, id), undefined);
    for (const row of await this.sql.find<SignalRow>("signals", unknown)) {
      this.#known.set(textOf(row.handle_pk, row.id), recordFromRow(row));
    }
  }

  get(handlePk: number, id: string): SignalRecord | undefined {
    const key = textOf(handlePk, id);
    if (!this.#known.has(key)) throw new Error("A signal record was used before it was loaded.");
    return this.#known.get(key);
  }

  set(handlePk: number, id: string, record: SignalRecord | undefined): void {
    const key = textOf(handlePk, id);
    this.#known.set(key, record);
    this.#changed.set(key, { handle_pk: handlePk, id });
  }

  /** Whether a failure that was taken from an equal request from this address is still stored. */
  async hasRequest(handlePk: number, requestDigest: string, source: string): Promise<boolean> {
    await this.flush();
    const rows = await this.sql.query(
      "SELECT 1 FROM signals WHERE handle_pk = ? AND request_digest = ? AND source = ? LIMIT 1",
      [handlePk, requestDigest, source],
    );
    return rows.length > 0;
  }

  async flush(): Promise<void> {
    const stored = [];
    const removed = [];
    for (const [key, { handle_pk, id }] of this.#changed) {
      const record = this.#known.get(key);
      if (record === undefined) removed.push({ handle_pk, id });
      else stored.push(recordToRow(handle_pk, record));
    }
    this.#changed.clear();
    await this.sql.remove("signals", removed);
    await this.sql.insert("signals", stored, REPLACE);
  }
}
