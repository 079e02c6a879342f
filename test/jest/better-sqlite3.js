// Stands in for the package, and for the module that loads it. The addon throws the SqliteError of the first copy that
// is loaded, and two copies of SQLite in one process break each other's locks, so all must share the server's.
import { importNatively } from "../support/native.js";

export const { connectSqlite, isSqliteError, loadSqlite } = await importNatively(
  "../../dist/store/drivers/sqlite/library.js",
);
export default loadSqlite();
