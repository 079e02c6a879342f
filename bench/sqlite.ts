// The release of better-sqlite3 that the built server uses on this Node.
import type BetterSqlite from "better-sqlite3";

const library = new URL("../../dist/store/drivers/sqlite/library.js", import.meta.url);
const { loadSqlite } = (await import(library.href)) as { loadSqlite: () => typeof BetterSqlite };

export default loadSqlite();
