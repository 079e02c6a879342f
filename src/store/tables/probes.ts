// The probes table, and what each database can tell of itself. Both are for `waitcond doctor`.
import type { Sql } from "../database.js";

const PROBE_LIFE_MS = 24 * 3600 * 1000;
const PROBES_KEPT = 1000;

/** Gives the time at which it expires. Each new probe clears the old ones away, so no job has to. */
export async function insertProbe(sql: Sql, { id }: { id: string }): Promise<number> {
  const nowMs = await sql.now();
  await sql.query(
    `DELETE FROM probes WHERE expires_ms <= ?
     OR id NOT IN (SELECT id FROM probes ORDER BY expires_ms DESC LIMIT ${PROBES_KEPT - 1})`,
    [nowMs],
  );
  await sql.insert("probes", [{ id, expires_ms: nowMs + PROBE_LIFE_MS }]);
  return nowMs + PROBE_LIFE_MS;
}

export async function hasProbe(sql: Sql, { id }: { id: string }): Promise<boolean> {
  return (await sql.query("SELECT 1 FROM probes WHERE id = ? AND expires_ms > ?", [id, await sql.now()])).length > 0;
}

export async function describeSqlite(sql: Sql) {
  const [row] = await sql.query<{ version: string; bytes: number; file: string }>(
    `SELECT sqlite_version() AS version, page_count * page_size AS bytes, file
     FROM pragma_page_count, pragma_page_size, pragma_database_list WHERE name = 'main'`,
  );
  return row;
}

export async function describePostgres(sql: Sql) {
  const [row] = await sql.query<{
    version: string;
    bytes: number;
    fsync: string;
    connections: number;
    max_connections: number;
  }>(
    `SELECT split_part(current_setting('server_version'), ' ', 1) AS version,
       pg_database_size(current_database()) AS bytes,
       current_setting('fsync') AS fsync,
       (SELECT sum(numbackends) FROM pg_stat_database) AS connections,
       current_setting('max_connections')::int AS max_connections`,
  );
  return row;
}
