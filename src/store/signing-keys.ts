import type { StoredSigningKey } from "../auth/signing-key.js";
import type { Database } from "./database.js";

export type SigningKeyRow = StoredSigningKey & { id: number; created_ms: number };

/** Oldest first. */
export function listSigningKeys(database: Database): Promise<SigningKeyRow[]> {
  return database.read((sql) => sql.query<SigningKeyRow>("SELECT * FROM signing_keys ORDER BY id"));
}

/** Nodes that add the same id at once end up with one key between them. */
export function addSigningKey(database: Database, id: number, key: StoredSigningKey): Promise<void> {
  return database.write(async (sql) =>
    sql.insert("signing_keys", [{ id, ...key, created_ms: await sql.now() }], "(id) DO NOTHING"),
  );
}
