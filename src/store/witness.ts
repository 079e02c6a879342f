// An outage of storage cannot be stored while it lasts, and the first transaction after it may be the one that times a
// handle out. So that transaction first asks this process for what it has seen.
import type { Database, Sql } from "./database.js";

export interface Witness {
  /** Resolves once the stored outages can be trusted, which takes a moment after a start. */
  readonly known: Promise<void>;
  /** Stores what this process knows of outages. The transaction may yet be rolled back. */
  save(sql: Sql, nowMs: number): Promise<void>;
}

const witnesses = new WeakMap<Database, Witness>();

/** A database has one witness. */
export function setWitness(database: Database, witness: Witness): void {
  witnesses.set(database, witness);
}

export function findWitness(database: Database): Witness | undefined {
  return witnesses.get(database);
}
