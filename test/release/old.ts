// Release 0.1.0 itself, built from the project's history.
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { apiAt } from "../support/api.js";
import { projectPath } from "../support/files.js";
import { eventually, freePort, run, scratchFolder, start } from "../support/processes.js";
import { postgresSettings } from "../support/database.js";
import { freshDatabase } from "../support/postgres.js";

const COMMIT = "ff6a9eb6e40c54429961912716c6be7a424b0608";

const hasHistory = spawnSync("git", ["cat-file", "-e", COMMIT], { cwd: projectPath() }).status === 0;

/** Builds it with its own script, on the present dependencies. OLD_RELEASE names a folder where it is installed instead. */
async function build() {
  if (process.env.OLD_RELEASE) return process.env.OLD_RELEASE;
  const [cwd, archive] = [scratchFolder(), join(scratchFolder(), "release.tar")];
  execFileSync("git", ["archive", "-o", archive, COMMIT], { cwd: projectPath() });
  execFileSync("tar", ["-xf", archive], { cwd });
  symlinkSync(projectPath("node_modules"), join(cwd, "node_modules"));
  const config = JSON.parse(readFileSync(join(cwd, "tsconfig.json"), "utf8"));
  Object.assign(config.compilerOptions, { noCheck: true, declaration: false });
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify(config));
  expect(await run(process.execPath, ["scripts/build.js"], { cwd })).toMatchObject({ code: 0 });
  return cwd;
}

let folder: string;

/** A file of the built release. */
export const oldPath = (file: string) => join(folder, file);

/** No installation can give a shallow clone its history, so this skips under CI=true as well. */
export function describeWithOldRelease(title: string, body: () => void) {
  if (!hasHistory) process.stderr.write(`SKIPPED: ${title} (needs the git history)\n`);
  (hasHistory ? describe : describe.skip)(title, () => {
    beforeAll(async () => void (folder = await build()), 180_000);
    body();
  });
}

export const KINDS = ["SQLite", "PostgreSQL"] as const;

/** The variables of a server with no data yet. Each release that is given them takes the other's place. */
export async function newSettings(kind: (typeof KINDS)[number]): Promise<Record<string, string>> {
  const listen = `127.0.0.1:${await freePort()}`;
  return {
    WAITCOND_LISTEN: listen,
    WAITCOND_PUBLIC_URL: `http://${listen}`,
    WAITCOND_DATA_DIR: join(scratchFolder(), "data"),
    WAITCOND_SECRET: "the-secret-of-both-releases",
    ...(kind === "SQLite" ? { WAITCOND_DATABASE_URL: undefined } : postgresSettings(await freshDatabase())),
  };
}

export const startOldCli = (args: string[], options: Parameters<typeof start>[2]) =>
  start(process.execPath, [oldPath("dist/cli/main.js"), ...args], options);

export async function spawnOldServer(settings: Record<string, string>) {
  const { child, output, finished } = startOldCli(["serve"], { env: settings });
  await eventually(() => output.stdout.includes('"listening"') || child.exitCode !== null, 120_000);
  if (child.exitCode !== null) throw new Error(`0.1.0 did not start: ${(await finished).stderr}`);
  const url = `http://${settings.WAITCOND_LISTEN}`;
  const key = settings.WAITCOND_ADMIN_KEY ?? readFileSync(join(settings.WAITCOND_DATA_DIR, "admin-key"), "utf8").trim();
  return {
    ...apiAt(url, key),
    url,
    env: { WAITCOND_URL: url, WAITCOND_API_KEY: key },
    output,
    stop() {
      child.kill("SIGTERM");
      return finished;
    },
  };
}
