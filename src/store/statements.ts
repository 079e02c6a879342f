// Parts of statements that several tables share.
import type { Row, Sql, Value } from "./database.js";

/** The most rows that one transaction should change in a table, so that it holds up no signal for long. */
export const BATCH_ROWS = 500;

/** A WHERE clause, put together from the filters that were given. */
export class Conditions {
  readonly #texts: string[] = [];
  readonly values: Value[] = [];

  add(text: string, ...values: Value[]): this {
    this.#texts.push(text);
    this.values.push(...values);
    return this;
  }

  get text(): string {
    return this.#texts.join(" AND ") || "1 = 1";
  }
}

let lastPosition = 0;

/** Gives the time in microseconds, made to rise with each call, so that rows of one millisecond keep their order. */
export function nextPosition(nowMs: number): number {
  return (lastPosition = Math.max(lastPosition + 1, nowMs * 1000));
}

/** Inserts one row and gives it back as stored, or gives undefined if it conflicts on the `unique` columns. */
export async function insertIfNew<Stored>(sql: Sql, table: string, row: Row, unique: string) {
  const columns = Object.keys(row);
  const [stored] = await sql.query<Stored>(
    `INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map(() => "?").join()})
     ON CONFLICT (${unique}) DO NOTHING RETURNING *`,
    Object.values(row),
  );
  return stored;
}

/**
 * Updates rows by their column `pk`. It writes only the columns that changed in any of them, since naming an indexed one
 * rewrites its index entry even if it is the same.
 */
export async function updateChanged(sql: Sql, table: string, changes: readonly { before?: Row; after: Row }[]) {
  const changed = new Set<string>();
  for (const { before, after } of changes)
    for (const column in after) if (after[column] !== before?.[column]) changed.add(column);
  if (changed.size === 0) return;
  const columns = ["pk", ...[...changed].sort()];
  const parts = changes.map(({ after }) => {
    const part: Record<string, Value> = {};
    for (const column of columns) part[column] = after[column] ?? null;
    return part;
  });
  await sql.update(table, "pk", parts);
}

/** Some of a table's rows, which are deleted oldest first. An index must serve `where` in the order of `age`. */
export interface AgingRows {
  readonly table: string;
  readonly key: string;
  readonly where: string;
  readonly age: string;
}

/** Gives the age of the newest row that is not among the `kept` newest, if there are that many. */
export async function findAgePastLimit(sql: Sql, { table, where, age }: AgingRows, kept: number) {
  const text = `SELECT ${age} AS age FROM ${table} WHERE ${where} ORDER BY ${age} DESC LIMIT 1 OFFSET ?`;
  return (await sql.query<{ age: number }>(text, [kept]))[0]?.age;
}

/**
 * Deletes one batch of the rows up to this age, and gives its size. It skips locked rows, so it never waits while it
 * holds a lock, and cannot deadlock with a signal.
 */
export async function deleteUpToAge(sql: Sql, { table, key, where, age }: AgingRows, newest: number): Promise<number> {
  const keys = await sql.query<Row>(
    `SELECT ${key} FROM ${table} WHERE ${where} AND ${age} <= ? ORDER BY ${age} LIMIT ? ${sql.skipLocked}`,
    [newest, BATCH_ROWS],
  );
  await sql.remove(table, keys);
  return keys.length;
}

/** The size of a page of large rows. A page passes it only when it has a single row. */
export const PAGE_BYTES = 512 * 1024;

/** Gives as many of the first rows as make a page, and at least one if there is any. */
export function takePage<Sized extends { bytes: number }>(rows: readonly Sized[]): Sized[] {
  let bytes = 0;
  return rows.filter((row, index) => (bytes += row.bytes) <= PAGE_BYTES || index === 0);
}

/** A project, or with `withSubprojects` also those below it. Without a project, all of them. */
export interface Reach {
  readonly project?: string;
  readonly withSubprojects?: boolean;
}

/** Selects by the column `project`. A subproject's name goes on with a full stop, and a slash sorts just after that. */
export function selectReach({ project, withSubprojects }: Reach): Conditions {
  const where = new Conditions();
  if (project === undefined) return where;
  if (!withSubprojects) return where.add("project = ?", project);
  return where
    .add("project >= ? AND project < ?", project, `${project}/`)
    .add("(project = ? OR project >= ?)", project, `${project}.`);
}
