// PostgreSQL plans by statistics, which know nothing of a handle that is new. Work is counted in pages, not timed.
import { newSigningKey } from "../../src/auth/signing-key.js";
import { createHandle } from "../../src/engine/configure.js";
import type { Database, Sql } from "../../src/store/database.js";
import { missingIds } from "../../src/store/evidence.js";
import { readSpellings } from "../../src/store/tables/expected.js";
import { lookAt } from "../../src/engine/reports.js";
import { recordToRow, type StoredHandle } from "../../src/store/tables/handles.js";
import { addSigningKey } from "../../src/store/signing-keys.js";
import { describeWithPostgres, freshDatabase } from "../support/postgres.js";
import { postgresAt } from "./support.js";

const PAGES = `SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) AS pages FROM pg_class WHERE relnamespace = 'public'::regnamespace`;
const PAGES_PER_ID = 8;

describeWithPostgres()("a large fleet, in a database that has known only single machines,", () => {
  const ids = Array.from({ length: 5000 }, (_, index) => `machine-${index}`);
  let database: Database;

  async function addFinished(name: string, expect: string[]) {
    await createHandle(database, { project: "p", name }, { expect });
    const pk = await lookAt(database, { project: "p", name }, async (_, stored) => stored.pk);
    const record = {
      status: "SUCCESS",
      reason: "",
      notes: [],
      source: "",
      atMs: 1,
      late: false,
      automatic: false,
      stray: false,
      dataJson: null,
      log: null,
    };
    await database.write((sql) =>
      sql.insert(
        "signals",
        expect.map((id) => recordToRow(pk, { ...record, id })),
      ),
    );
  }

  const pagesRead = (work: (sql: Sql, stored: StoredHandle) => Promise<unknown>) =>
    lookAt(database, { project: "p", name: "fleet" }, async (sql, stored) => {
      const [before] = await sql.query<{ pages: number }>(PAGES);
      await work(sql, stored);
      const [after] = await sql.query<{ pages: number }>(PAGES);
      expect(after.pages).toBeGreaterThan(before.pages);
      return after.pages - before.pages;
    });

  beforeAll(async () => {
    database = await postgresAt(await freshDatabase());
    await addSigningKey(database, 1, newSigningKey(undefined));
    for (let index = 0; index < 60; index++) await addFinished(`single-${index}`, [`single-${index}`]);
    await database.write((sql) => sql.query("ANALYZE"));
    await addFinished("fleet", ids);
  });

  it("has each signal's id found in a few pages", async () => {
    const last = ids.slice(-100);
    expect(await pagesRead((sql, stored) => readSpellings(sql, [{ stored, ids: last }]))).toBeLessThan(
      last.length * PAGES_PER_ID,
    );
  });

  it("has its missing ids found in a few pages each", async () => {
    expect(await pagesRead((sql, { pk }) => missingIds(sql, pk, ids.length))).toBeLessThan(ids.length * PAGES_PER_ID);
  });
});
