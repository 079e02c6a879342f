import { readdirSync, readFileSync } from "node:fs";
import { StartError } from "../../problems/problem.js";

export interface Migration {
  readonly version: number;
  readonly script: string;
}

/** Gives the migrations that a database at `version` still needs, in order. */
export function readMigrationsAfter(kind: "sqlite" | "postgres", version: number): Migration[] {
  const folder = new URL(`../../../migrations/${kind}/`, import.meta.url);
  const files = readdirSync(folder)
    .filter((file) => /^\d+_.*\.sql$/.test(file))
    .sort();
  if (version > files.length) {
    throw new StartError(
      `The database is at schema version ${version}, and this waitcond knows only up to ${files.length}. ` +
        "A newer waitcond has migrated it: upgrade this one, or restore a backup from before.",
    );
  }
  return files.slice(version).map((file) => ({
    version: Number.parseInt(file, 10),
    script: readFileSync(new URL(file, folder), "utf8"),
  }));
}
