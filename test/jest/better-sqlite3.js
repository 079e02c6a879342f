// Stands in for the package. Its addon throws the SqliteError of the first copy that is loaded, so all must share one.
import { importNatively } from "../support/native.js";

export default (await importNatively("better-sqlite3")).default;
