import type BetterSqlite from "better-sqlite3";
import { StartError } from "../../../problems/problem.js";
import { hiddenProjects } from "../../tables/handles.js";
import { connectSqlite } from "./library.js";

function withConnection<Result>(file: string, work: (connection: BetterSqlite.Database) => Result): Result {
  const connection = connectSqlite(file, { readonly: true });
  try {
    return work(connection);
  } finally {
    connection.close();
  }
}

/**
 * Writes the database as it is at one moment into the empty file `copy`, checks that, and counts what it holds.
 * It is one read transaction, which stops no write. SQLite's backup API would begin anew at each of the server's commits.
 */
export function writeBackup(file: string, copy: string): { handles: number; signals: number } {
  withConnection(file, (source) => source.prepare("VACUUM INTO ?").run(copy));
  return withConnection(copy, (written) => {
    const finding = written.pragma("integrity_check", { simple: true }) as string;
    if (finding !== "ok") throw new StartError(`${file} is damaged, so no backup was made: ${finding}`);
    const count = (from: string) =>
      written
        .prepare(`SELECT count(*) FROM ${from} WHERE project NOT IN (?, ?)`)
        .pluck()
        .get(...Object.values(hiddenProjects)) as number;
    return { handles: count("handles"), signals: count("signals JOIN handles ON pk = handle_pk") };
  });
}
