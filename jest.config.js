// `npm test` runs the project "quick". `npm run test:real` runs the other two.
import { availableParallelism } from "node:os";
import { initdb } from "./test/support/postgres.js";

/** The files that run on SQLite, and again on PostgreSQL. */
const ON_BOTH_DATABASES = [
  "{engine,http,simulation,store,webhooks}/*.test.ts",
  "release/data.test.ts",
  "limits/{api-fuzz,breakouts,cursors}.test.ts",
  "operating/{flood.real,metrics,secret-files}.test.ts",
  "serving/restart*.test.ts",
];
/** Among those, the files that choose their database themselves. */
const ON_ONE_DATABASE = "{engine,store}/{sqlite,*.real}.test.ts";

const project = (displayName, testMatch, DATABASE) => ({
  displayName,
  roots: ["<rootDir>/test"],
  testMatch,
  globals: { DATABASE },
  extensionsToTreatAsEsm: [".ts"],
  transform: { "\\.ts$": "<rootDir>/test/jest/transform.js" },
  moduleNameMapper: {
    "/guest-programs\\.js$": "<rootDir>/dist/userdata/guest-programs.js",
    "^(better-sqlite3|\\./library\\.js)$": "<rootDir>/test/jest/better-sqlite3.js",
    "^(\\.{1,2}/.*)\\.js$": "$1",
  },
  setupFilesAfterEnv: ["<rootDir>/test/jest/each-file.js"],
});

const withPostgres = {
  globalSetup: "<rootDir>/test/jest/start-postgres.js",
  globalTeardown: "<rootDir>/test/jest/stop-postgres.js",
};

const skipsPostgres = initdb === undefined && process.env.CI !== "true";
if (skipsPostgres && process.argv.includes("postgres")) process.stderr.write("SKIPPED: all tests on PostgreSQL\n");
const onPostgres = [...ON_BOTH_DATABASES.map((files) => `**/test/${files}`), `!**/test/${ON_ONE_DATABASE}`];

export default {
  testTimeout: 60_000,
  testSequencer: "<rootDir>/test/jest/sequencer.js",
  // Jest's default spares a core, which on two leaves one worker. These tests spend much of their time waiting.
  maxWorkers: Math.max(3, availableParallelism() - 1),
  projects: [
    project("quick", ["**/*.test.ts", "!**/*.real.test.ts"], "sqlite"),
    { ...project("real", ["**/*.real.test.ts"], "sqlite"), ...withPostgres },
    ...(skipsPostgres ? [] : [{ ...project("postgres", onPostgres, "postgres"), ...withPostgres }]),
  ],
};
