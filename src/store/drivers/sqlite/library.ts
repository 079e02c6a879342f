// Loads the release of better-sqlite3 that is safe on this Node. Both are optional dependencies, since each can fail to
// install where the other is the one that is needed.
//
// - Release 13 brings its binaries with it. It needs Node-API 10, which came in Node 22.14, and crashes without that.
// - Release 12 is compiled for one Node. With the headers of Node 24.19 or later, it can abort the process whenever a
//   statement is garbage collected (nodejs/node#65446). No Node that lacks Node-API 10 has those headers.
import { createRequire } from "node:module";
import { dirname } from "node:path";
import type BetterSqlite from "better-sqlite3";
import { StartError } from "../../../problems/problem.js";

const require = createRequire(import.meta.url);
const PACKAGE = Number(process.versions.napi) >= 10 ? "better-sqlite3-napi" : "better-sqlite3";

let library: typeof BetterSqlite | undefined;

function describeRepair(): string {
  const tools = "python3, make and a C++ compiler";
  try {
    const folder = dirname(require.resolve(`${PACKAGE}/package.json`));
    return `To compile it for this machine, install ${tools}, and run \`npx node-gyp rebuild --force_build=1\` in ${folder}.`;
  } catch {
    return `Install waitcond again with this Node, and with its optional dependencies. Before Node 22.14, that may need ${tools}.`;
  }
}

export function loadSqlite(): typeof BetterSqlite {
  if (library) return library;
  try {
    const loaded = require(PACKAGE) as typeof BetterSqlite;
    // The package loads its binary at the first connection.
    new loaded(":memory:").close();
    return (library = loaded);
  } catch (error) {
    const cause = (error as Error).message.split("\n")[0];
    throw new StartError(`Cannot load SQLite on Node ${process.versions.node}: ${cause}\n${describeRepair()}`);
  }
}

export function connectSqlite(file: string, options: BetterSqlite.Options): BetterSqlite.Database {
  return new (loadSqlite())(file, options);
}

export function isSqliteError(error: unknown): error is InstanceType<BetterSqlite.SqliteError> {
  return library !== undefined && error instanceof library.SqliteError;
}
