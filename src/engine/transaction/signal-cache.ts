import type { SignalRecord } from "../../handles/handle.js";
import type { Sql } from "../../store/database.js";
import { takePage } from "../../store/statements.js";
import {
  deleteSignals,
  findSignals,
  findSignalSizes,
  saveSignals,
  type SignalKey,
} from "../../store/tables/signals.js";

const toCacheKey = (handlePk: number, id: string) => `${handlePk} ${id}`;

/** The signals that one transaction has read or changed, so that a batch reads and writes them in bulk. */
export class SignalCache {
  /** Undefined stands for an id that is known to have no record. */
  readonly #known = new Map<string, SignalRecord | undefined>();
  readonly #changed = new Map<string, SignalKey>();

  constructor(private readonly sql: Sql) {}

  has(handlePk: number, id: string): boolean {
    return this.#known.has(toCacheKey(handlePk, id));
  }

  async load(keys: readonly SignalKey[]): Promise<void> {
    const unknown = keys.filter(({ handle_pk, id }) => !this.has(handle_pk, id));
    for (const { handle_pk, id } of unknown) this.#known.set(toCacheKey(handle_pk, id), undefined);
    for (const { handlePk, record } of await findSignals(this.sql, unknown))
      this.#known.set(toCacheKey(handlePk, record.id), record);
  }

  /** Loads records up to a page's bytes. `has` says which are known afterwards. */
  async loadSome(keys: readonly SignalKey[]): Promise<void> {
    const sizes = await findSignalSizes(this.sql, keys);
    for (const { handle_pk, id } of keys) this.#known.set(toCacheKey(handle_pk, id), undefined);
    for (const { handle_pk, id } of sizes) this.#known.delete(toCacheKey(handle_pk, id));
    await this.load(takePage(sizes).map(({ handle_pk, id }) => ({ handle_pk, id })));
  }

  get(handlePk: number, id: string): SignalRecord | undefined {
    const key = toCacheKey(handlePk, id);
    if (!this.#known.has(key)) throw new Error("A signal record was used before it was loaded.");
    return this.#known.get(key);
  }

  /** Undefined deletes the id's record. */
  set(handlePk: number, id: string, record: SignalRecord | undefined): void {
    const key = toCacheKey(handlePk, id);
    this.#known.set(key, record);
    this.#changed.set(key, { handle_pk: handlePk, id });
  }

  async flush(): Promise<void> {
    const saved = [];
    const deleted = [];
    for (const [cacheKey, key] of this.#changed) {
      const record = this.#known.get(cacheKey);
      if (record === undefined) deleted.push(key);
      else saved.push({ handlePk: key.handle_pk, record });
    }
    this.#changed.clear();
    await deleteSignals(this.sql, deleted);
    await saveSignals(this.sql, saved);
  }
}
