// Turns the files in migrations/ into the script that brings a database up to date.
import { readdirSync, readFileSync } from "node:fs";
import { StartError } from "../../problems/problem.js";

type Kind = "sqlite" | "postgres";

export interface Migration {
  /** The version that the database is at afterwards. */
  readonly version: number;
  readonly script: string;
}

/** The files of a database's migrations, in order. Their number is the newest version. */
export function listMigrations(kind: Kind): URL[] {
  const folder = new URL(`../../../migrations/${kind}/`, import.meta.url);
  return readdirSync(folder)
    .filter((file) => /^\d+_.*\.sql$/.test(file))
    .sort()
    .map((file) => new URL(file, folder));
}

/**
 * Older nodes may be in the middle of transactions, which take their locks in another order than a migration does. So
 * every table is locked before any work is done, while a deadlock costs no more than another try.
 */
function buildLocking(appliedScripts: string[]): string {
  const tables = appliedScripts.flatMap((script) => script.match(/(?<=^CREATE TABLE )\w+/gm) ?? []);
  return `DO $$ BEGIN LOOP BEGIN
    LOCK TABLE ${["waitcond_schema", ...tables].join()};
    RETURN;
  EXCEPTION WHEN deadlock_detected THEN NULL;
  END; END LOOP; END $$;`;
}

/**
 * Gives what a database at `version` still needs: nothing, or one migration made of all the missing files. So an upgrade
 * that is cut short leaves the data as the earlier release can open it.
 */
export function planMigration(kind: Kind, version: number): Migration | undefined {
  const files = listMigrations(kind);
  if (version > files.length) {
    throw new StartError(
      `The database is at schema version ${version}, and this waitcond knows only up to ${files.length}. ` +
        "A newer waitcond has migrated it: upgrade this one, or restore a backup from before.",
    );
  }
  if (version === files.length) return undefined;
  const scripts = files.map((file) => readFileSync(file, "utf8"));
  const locking = kind === "postgres" ? [buildLocking(scripts.slice(0, version))] : [];
  return { version: files.length, script: [...locking, ...scripts.slice(version)].join("\n") };
}
