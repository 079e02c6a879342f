// Reading a handle's stored signals.
import { NO_ID } from "../handles/admit.js";
import type { SignalRecord } from "../handles/handle.js";
import { Conditions } from "./conditions.js";
import type { Sql } from "./database.js";
import { readSpelling } from "./expected.js";
import { recordFromRow, type SignalRow, type StoredHandle } from "./rows.js";

/** The latest that one machine has said. */
export async function recordOf(sql: Sql, stored: StoredHandle, id: string): Promise<SignalRecord | undefined> {
  const spelled = (await readSpelling(sql, stored, id)) ?? id;
  const [row] = await sql.find<SignalRow>("signals", [{ handle_pk: stored.pk, id: spelled }]);
  return row && recordFromRow(row);
}

export async function recordsOf(
  sql: Sql,
  handlePk: number,
  page: { afterId?: string; status?: SignalRecord["status"]; limit: number; brief: boolean },
): Promise<SignalRecord[]> {
  const where = new Conditions().add("handle_pk = ? AND id > ?", handlePk, page.afterId ?? NO_ID);
  if (page.status !== undefined) where.add("status = ?", page.status);
  const rows = await sql.query<SignalRow>(
    `SELECT id, status, at_ms, late, automatic, stray, source, reason, notes, ${page.brief ? "NULL AS data, NULL AS log" : "data, log"}
     FROM signals WHERE ${where.text} ORDER BY id LIMIT ?`,
    [...where.values, page.limit],
  );
  return rows.map(recordFromRow);
}

/** Each result's id and data, in the order of their arrival. */
export function dataOf(sql: Sql, handlePk: number): Promise<{ id: string; data: string | null }[]> {
  return sql.query("SELECT id, data FROM signals WHERE handle_pk = ? AND status <> 'PROGRESS' ORDER BY at_ms, id", [
    handlePk,
  ]);
}
