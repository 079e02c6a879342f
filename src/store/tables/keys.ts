// The api_keys and signing_keys tables.
import type { Caller } from "../../auth/roles.js";
import type { StoredSigningKey } from "../../auth/signing-key.js";
import type { Sql } from "../database.js";
import { Conditions } from "../statements.js";

export type ApiKeyRow = Caller & { created_ms: number };
export type SigningKeyRow = StoredSigningKey & { id: number; created_ms: number };

type StoredApiKey = Omit<ApiKeyRow, "subprojects"> & { subprojects: number };

const API_KEY_COLUMNS = "name, role, project, subprojects, created_ms";

const parseApiKey = (row: StoredApiKey): ApiKeyRow => ({ ...row, subprojects: row.subprojects === 1 });

/** Gives undefined when the name is taken. */
export async function insertApiKey(sql: Sql, { name, role, project, subprojects, hash }: Caller & { hash: string }) {
  const [row] = await sql.query<StoredApiKey>(
    `INSERT INTO api_keys (${API_KEY_COLUMNS}, hash) VALUES (?, ?, ?, ?, ?, ?)
     ON CONFLICT (name) DO NOTHING RETURNING ${API_KEY_COLUMNS}`,
    [name, role, project, Number(subprojects), await sql.now(), hash],
  );
  return row && parseApiKey(row);
}

export async function findApiKey(sql: Sql, { hash }: { hash: string }): Promise<Caller | undefined> {
  const [row] = await sql.find<StoredApiKey>("api_keys", [{ hash }], { columns: API_KEY_COLUMNS });
  return row && { name: row.name, role: row.role, project: row.project, subprojects: row.subprojects === 1 };
}

export async function listApiKeys(sql: Sql, page: { project?: string; afterName?: string; limit: number }) {
  const where = new Conditions().add("name > ?", page.afterName ?? "");
  if (page.project !== undefined) where.add("project = ?", page.project);
  const text = `SELECT ${API_KEY_COLUMNS} FROM api_keys WHERE ${where.text} ORDER BY name LIMIT ?`;
  return (await sql.query<StoredApiKey>(text, [...where.values, page.limit])).map(parseApiKey);
}

export async function deleteApiKey(sql: Sql, { name }: { name: string }): Promise<boolean> {
  return (await sql.query("DELETE FROM api_keys WHERE name = ? RETURNING name", [name])).length > 0;
}

/** Gives the oldest first. */
export function listSigningKeys(sql: Sql): Promise<SigningKeyRow[]> {
  return sql.query("SELECT * FROM signing_keys ORDER BY id");
}

/** Nodes that add the same id at once end up with one key between them. */
export async function insertSigningKey(sql: Sql, key: StoredSigningKey & { id: number }): Promise<void> {
  await sql.insert("signing_keys", [{ ...key, created_ms: await sql.now() }], "(id) DO NOTHING");
}
