// A planted fault, loaded into a server with --import: SQLite's commits are reported at once and made later.
import { setInterval } from "node:timers";
import { loadSqlite } from "../../dist/store/drivers/sqlite/library.js";

const COMMIT_EVERY_MS = 1000;
const STAND_INS = {
  "BEGIN IMMEDIATE": "SAVEPOINT work",
  COMMIT: "RELEASE work",
  ROLLBACK: "ROLLBACK TO work; RELEASE work",
};

const BetterSqlite = loadSqlite();
const { prepare } = BetterSqlite.prototype;
let committer;

BetterSqlite.prototype.prepare = function (text) {
  if (this.readonly || !(text in STAND_INS)) return prepare.call(this, text);
  // Until the first tick commits are real, so that the server keeps its signing key.
  committer ??= setInterval(() => this.exec(this.inTransaction ? "COMMIT; BEGIN" : "BEGIN"), COMMIT_EVERY_MS).unref();
  return { run: () => this.exec(STAND_INS[text]) };
};
