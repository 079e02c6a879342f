import { statSync } from "node:fs";
import BetterSqlite from "better-sqlite3";
import { StartError } from "../../src/problems/problem.js";
import { Unavailable } from "../../src/store/database.js";
import { put, sqliteAt, sqliteFile, storedIds } from "./support.js";

describe("SQLite", () => {
  it("syncs every commit to disk", async () => {
    const FULL = 2;
    const file = sqliteFile();
    await sqliteAt(file).close();
    const settings = await sqliteAt(file).write((sql) =>
      sql.query("SELECT * FROM pragma_synchronous, pragma_journal_mode, pragma_fullfsync"),
    );
    expect(settings).toEqual([{ synchronous: FULL, journal_mode: "wal", fullfsync: 1 }]);
  });

  it("keeps its files from other users", async () => {
    const file = sqliteFile();
    await put(sqliteAt(file), "a");
    expect(["", "-wal", "-shm"].map((suffix) => statSync(file + suffix).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
  });

  it("refuses a newer schema, and says why", async () => {
    const file = sqliteFile();
    await sqliteAt(file).close();
    new BetterSqlite(file).exec("PRAGMA user_version = 999").close();
    expect(() => sqliteAt(file)).toThrow(StartError);
    expect(() => sqliteAt(file)).toThrow(/schema version 999.*upgrade/);
  });

  it("refuses a second server on one file until the first has gone", async () => {
    const file = sqliteFile();
    const first = sqliteAt(file);
    expect(() => sqliteAt(file)).toThrow(/Another waitcond server is using/);
    await put(first, "a");
    await first.close();
    expect(await storedIds(sqliteAt(file))).toEqual(["a"]);
  });

  it("is unavailable for writes while another program locks the file, and recovers", async () => {
    const file = sqliteFile();
    const database = sqliteAt(file);
    const other = new BetterSqlite(file).exec("BEGIN IMMEDIATE");
    await expect(put(database, "a")).rejects.toThrow(Unavailable);
    await expect(database.check()).rejects.toThrow(/locked/);
    expect(await storedIds(database)).toEqual([]);
    other.close();
    await put(database, "b");
    expect(await storedIds(database)).toEqual(["b"]);
  });

  it("stores none of a transaction that finds it full, and recovers", async () => {
    const database = sqliteAt(sqliteFile());
    const allowPages = (pages: number) => database.write((sql) => sql.query(`PRAGMA max_page_count = ${pages}`));
    await allowPages(1);
    await expect(put(database, "a", "b".repeat(100_000))).rejects.toMatchObject({
      problem: { code: "unavailable", detail: expect.stringContaining("full") },
    });
    await allowPages(1e6);
    await put(database, "c");
    expect(await storedIds(database)).toEqual(["c"]);
  });
});
