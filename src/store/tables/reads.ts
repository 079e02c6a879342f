// The reads table repeats each handle's setting `reads`, so that retention can tell which handles others still name.
import type { Sql } from "../database.js";
import type { StoredHandle } from "./handles.js";

export async function replaceReads(sql: Sql, { pk, handle }: StoredHandle, names: readonly string[] | null) {
  await sql.query("DELETE FROM reads WHERE handle_pk = ?", [pk]);
  await sql.insert(
    "reads",
    (names ?? []).map((name) => ({ handle_pk: pk, project: handle.project, name })),
  );
}
