// Freezes the version in package.json into a new folder beside this file: `npm run freeze`.
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../src/config/version.js";
import { ask } from "../support/api.js";
import { freshDatabase } from "../support/postgres.js";
import { run, scratchFolder } from "../support/processes.js";
import type { Server } from "../support/server.js";
import { fileOf, migrationHashes, shownBy, startFrozen } from "./frozen.js";
import { otherFacts } from "./surface.js";

const save = (name: string, value: unknown) =>
  writeFileSync(fileOf(version, name), `${JSON.stringify(value, null, 1)}\n`);

/** Handles in every state, and a row in every table. Gives the secrets that the API does not show twice. */
async function fill({ ok, signal, clock }: Server) {
  const put = (name: string, settings = {}) => ok("PUT", `/v1/handles/${name}`, settings);
  await ok("PUT", "/v1/webhooks/engine", { url: "http://engine/hook", socket_path: "/nonexistent/hook.sock" });
  const { key } = await ok("POST", "/v1/keys", { name: "deploy", role: "write", project: "other" });

  const succeeded = await put("succeeded", { count: 2, keep: "forever", labels: { stack: "web", å: "ö 😀" } });
  await signal(succeeded, '{"Status": "ok", "id": "db", "data": {"big": 12345678901234567890, "text": "é\\u0000"}}');
  await signal(succeeded, "SUCCESS");
  await signal(await put("failed"), { exit_code: 3, id: "a", reason: "disk full", log: "line 1\nline 2" });
  await signal(await put("malformed", { fail_on_malformed: true, strict: true }), { Status: "SUCCESS" });
  await put("cancelled");
  await ok("POST", "/v1/handles/cancelled/cancel", { reason: "not needed" });
  const timedOut = await put("timed-out", { expect: ["Web-1", "web-2", "web-3"], timeout: 60 });
  await signal(timedOut, { status: "SUCCESS", id: "web-1" });
  await signal(timedOut, { id: "web-2", status: "PROGRESS", reason: "installing nginx" });
  for (let times = 0; times < 2; times++) await signal(timedOut, "{id:web-3}");
  await signal({ ...timedOut, token: "$TOKEN" });
  await signal({ endpoint: "/signal/nothing", token: "" });
  const revoked = await put("reset");
  await ok("POST", "/v1/handles/reset/reset");
  const deleted = await put("deleted");
  await ok("DELETE", "/v1/handles/deleted");

  clock.advance(120);
  await ok("POST", "/v1/signing-keys");
  await signal(timedOut, { status: "SUCCESS", id: "web-3" });
  await signal(await put("held", { start: "manual" }), { status: "SUCCESS", id: "early" });
  await signal(await put("running", { count: 3, max_failures: 1, idle_timeout: "10m" }), {
    id: "a",
    status: "FAILURE",
  });
  const bound = await ok("PUT", "/v1/handles/running/tokens/b");
  await ok("POST", "/v1/handles/running/signals", { status: "SUCCESS", id: "by-hand" });
  await put("theirs?project=other");
  return { key, bound, revoked, deleted };
}

async function freeze(name: string, storage: Record<string, string>) {
  const server = await startFrozen(storage, 120);
  const secrets = await fill(server);
  save(`${name}.json`, { secrets, shown: await shownBy(server) });
  save("openapi.json", (await ask(`${server.url}/openapi.json`)).body);
  await server.stop();
}

it(`freezes ${version}`, async () => {
  expect(existsSync(fileOf(version, ""))).toBe(false);
  mkdirSync(fileOf(version, ""));
  save("surface.json", await otherFacts());
  save("migrations.json", migrationHashes());

  const dataDir = scratchFolder();
  await freeze("sqlite", { WAITCOND_DATA_DIR: dataDir });
  copyFileSync(join(dataDir, "waitcond.db"), fileOf(version, "sqlite.db"));

  const databaseUrl = await freshDatabase();
  await freeze("postgres", { WAITCOND_DATABASE_URL: databaseUrl });
  const dump = await run("pg_dump", ["--no-owner", "--no-privileges", "--inserts", databaseUrl]);
  expect(dump).toMatchObject({ code: 0 });
  // Without psql's own commands, any client can load it.
  writeFileSync(fileOf(version, "postgres.sql"), dump.stdout.replace(/^\\(un)?restrict .*\n/gm, ""));
}, 300_000);
