// PostgreSQL plans by statistics, which know nothing of a handle that is new. Work is counted in pages, not timed.
import { newSigningKey } from "../../src/auth/signing-key.js";
import type { Database, Sql } from "../../src/store/database.js";
import { readMissing, readSpelling } from "../../src/store/tables/expected.js";
import { findHandles, type StoredHandle } from "../../src/store/tables/handles.js";
import { describeWithPostgres, freshDatabase } from "../support/postgres.js";
import { postgresAt } from "../store/support.js";
import { clientOn, sendSignals } from "./support.js";

const PAGES = `SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) AS pages FROM pg_class WHERE relnamespace = 'public'::regnamespace`;
const PAGES_PER_ID = 8;

describeWithPostgres()("a large fleet, in a database that has known only single machines,", () => {
  const ids = Array.from({ length: 5000 }, (_, index) => `machine-${index}`);
  let database: Database;

  async function addFinished(name: string, expect: string[]) {
    const client = clientOn(database);
    const { token } = await client.run("createHandle", { named: { project: "p", name }, settings: { expect } });
    await sendSignals(client, token, ...expect.map((id) => `status=SUCCESS&id=${id}`));
  }

  const pagesRead = (work: (sql: Sql, stored: StoredHandle) => Promise<unknown>) =>
    database.read(async (sql) => {
      const [stored] = await findHandles(sql, [{ project: "p", name: "fleet" }]);
      const [before] = await sql.query<{ pages: number }>(PAGES);
      await work(sql, stored);
      const [after] = await sql.query<{ pages: number }>(PAGES);
      expect(after.pages).toBeGreaterThan(before.pages);
      return after.pages - before.pages;
    });

  beforeAll(async () => {
    database = await postgresAt(await freshDatabase());
    await clientOn(database).run("addSigningKey", { id: 1, ...newSigningKey(undefined) });
    for (let index = 0; index < 60; index++) await addFinished(`single-${index}`, [`single-${index}`]);
    await database.write((sql) => sql.query("ANALYZE"));
    await addFinished("fleet", ids);
  });

  it("has each signal's id found in a few pages", async () => {
    const last = ids.slice(-100);
    expect(await pagesRead((sql, stored) => readSpelling(sql, stored, last))).toBeLessThan(last.length * PAGES_PER_ID);
  });

  it("has its missing ids found in a few pages each", async () => {
    expect(await pagesRead((sql, { pk }) => readMissing(sql, pk, ids.length))).toBeLessThan(ids.length * PAGES_PER_ID);
  });
});
