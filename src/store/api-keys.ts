import type { Caller } from "../auth/roles.js";
import { Conditions } from "./conditions.js";
import type { Database } from "./database.js";

export type ApiKeyRow = Caller & { created_ms: number };

const API_KEY_COLUMNS = "name, role, project, created_ms";

/** Undefined when the name is taken. */
export function addApiKey(
  database: Database,
  { name, role, project }: Caller,
  hash: string,
): Promise<ApiKeyRow | undefined> {
  return database.write(async (sql) => {
    const [row] = await sql.query<ApiKeyRow>(
      `INSERT INTO api_keys (${API_KEY_COLUMNS}, hash) VALUES (?, ?, ?, ?, ?) ON CONFLICT (name) DO NOTHING RETURNING ${API_KEY_COLUMNS}`,
      [name, role, project, await sql.now(), hash],
    );
    return row;
  });
}

export function findApiKey(database: Database, hash: string): Promise<Caller | undefined> {
  return database.read(
    async (sql) => (await sql.find<Caller>("api_keys", [{ hash }], { columns: "name, role, project" }))[0],
  );
}

export function listApiKeys(
  database: Database,
  page: { project?: string; afterName?: string; limit: number },
): Promise<ApiKeyRow[]> {
  const where = new Conditions().add("name > ?", page.afterName ?? "");
  if (page.project !== undefined) where.add("project = ?", page.project);
  const text = `SELECT ${API_KEY_COLUMNS} FROM api_keys WHERE ${where.text} ORDER BY name LIMIT ?`;
  return database.read((sql) => sql.query<ApiKeyRow>(text, [...where.values, page.limit]));
}

export function deleteApiKey(database: Database, name: string): Promise<boolean> {
  return database.write(
    async (sql) => (await sql.query("DELETE FROM api_keys WHERE name = ? RETURNING name", [name])).length > 0,
  );
}
