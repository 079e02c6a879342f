// What the store relies on from either database.
import { readdirSync } from "node:fs";
import { Unavailable } from "../../src/store/database.js";
import { projectPath } from "../support/files.js";
import { openStore, put, row, storedIds, TABLE } from "./support.js";

it("has the same migrations for both databases", () => {
  const files = (dialect: string) => readdirSync(projectPath(`migrations/${dialect}`));
  expect(files("postgres")).toEqual(files("sqlite"));
});

describe(`a transaction`, () => {
  it("inserts, updates, removes and finds in batches, in the order of the keys", async () => {
    const database = await openStore();
    const found = await database.write(async (sql) => {
      await sql.insert(TABLE, [row("a"), row("b"), row("c")]);
      await sql.insert(TABLE, [row("c", 7)], "(id) DO UPDATE SET deleted_ms = excluded.deleted_ms");
      await sql.update(TABLE, "id", [{ id: "a", deleted_ms: Number.MAX_SAFE_INTEGER }]);
      await sql.remove(TABLE, [{ id: "b" }]);
      return sql.find(TABLE, [{ id: "c" }, { id: "b" }, { id: "a" }], { lock: "wait" });
    });
    expect(found).toEqual([row("c", 7), row("a", Number.MAX_SAFE_INTEGER)]);
  });

  it("gives counts and sums as numbers, and leaves a quoted question mark alone", async () => {
    const database = await openStore();
    await put(database, "a", "b");
    const text = `SELECT count(*) AS n, sum(deleted_ms) AS total, '?' AS mark FROM ${TABLE} WHERE name = ?`;
    expect(await database.read((sql) => sql.query(text, ["n"]))).toEqual([{ n: 2, total: 2, mark: "?" }]);
  });

  it("returns any text as it was given, sorted by its bytes", async () => {
    const database = await openStore();
    const ids = ['"\\u0000"', "$1 ? '", "B", "a", "é", "😀"];
    await put(database, ...ids.toReversed());
    expect(await storedIds(database)).toEqual(ids);
  });

  it("finds nothing under a key with a NUL or half a character", async () => {
    const database = await openStore();
    await put(database, "a");
    await database.read(async (sql) => {
      expect(await sql.find(TABLE, [{ id: "a\0" }, { id: "a\ud800" }])).toEqual([]);
      expect(await sql.query(`SELECT id FROM ${TABLE} WHERE id = ?`, ["a\0"])).toEqual([]);
    });
  });

  it("stores nothing when its work throws or a statement fails", async () => {
    const database = await openStore();
    const thrown = database.write(async (sql) => {
      await sql.insert(TABLE, [row("a")]);
      throw new Error("changed its mind");
    });
    await expect(thrown).rejects.toThrow("changed its mind");
    const failed = database.write(async (sql) => {
      await sql.insert(TABLE, [row("b")]);
      await sql.insert(TABLE, [row("b")]);
      await sql.insert(TABLE, [row("c")]);
    });
    await expect(failed).rejects.toMatchObject({ message: expect.stringMatching(/unique/i) });
    expect(await storedIds(database)).toEqual([]);
  });

  it("finishes before the database closes, after which none begins", async () => {
    const database = await openStore();
    await Promise.all([database.check(), put(database, "a"), database.close()]);
    await expect(put(database, "b")).rejects.toThrow(Unavailable);
  });
});
