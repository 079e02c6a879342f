// Freezes the version in package.json into a new folder beside this file: `npm run freeze`.
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../src/config/version.js";
import { ask } from "../support/api.js";
import { queryBehind } from "../support/database.js";
import { freshDatabase } from "../support/postgres.js";
import { run, scratchFolder } from "../support/processes.js";
import type { Server } from "../support/server.js";
import { fileOf, migrationHashes, shownBy, startFrozen } from "./frozen.js";
import { otherFacts } from "./surface.js";

const save = (name: string, value: unknown) =>
  writeFileSync(fileOf(version, name), `${JSON.stringify(value, null, 1)}\n`);

/** A fleet with a machine in each state, their output, a read of data, and an engine's names for them. */
async function fillFleet({ ok, signal, beat, readData, read, clock }: Server) {
  const below = (path: string) => `/v1/handles/fleet${path}`;
  const ids = ["booting", "lost", "good", "bad", "forgotten"];
  const settings = { expect: ids, count: 3, max_failures: 2, lost_after: 60, reads: ["succeeded"] };
  const fleet = await ok("PUT", below(""), settings);
  const bound = {};
  const send = (id: string, body: object) =>
    signal({ ...bound[id], endpoint: `${fleet.endpoint}?first_stream=${id}` }, body);
  for (const id of ids) {
    bound[id] = await ok("PUT", below(`/machines/${id}`), { revision: "first" });
    await beat(bound[id], `stream=${id}&offset=0`, `output of ${id}\n`);
    await send(id, { status: "PROGRESS", reason: "installing" });
  }
  const revised = bound["booting"];
  await readData(revised, "succeeded?id=db");
  await send("good", { status: "SUCCESS", data: "10.0.0.1" });
  await send("bad", { exit_code: 1 });
  await signal(revised, "{status:PROGRESS}");
  await ok("DELETE", below("/signals/forgotten"));
  await ok("PUT", below("/instances"), { machines: { good: "i-1", bad: "i-2" } });
  await ok("PUT", below("/instances"), { machines: { good: "i-1", bad: null }, planned: true });

  for (let seconds = 0; seconds < 120; seconds += 10) {
    clock.advance(10);
    await beat(revised, "stream=booting");
  }
  expect((await read(fleet, "/fleet")).machines).toEqual({ missing: 1, booting: 1, lost: 1, succeeded: 1, failed: 1 });
  return revised;
}

/** Handles in every state, and a row in every table. Gives the secrets that the API does not show twice. */
async function fill(server: Server) {
  const { ok, signal } = server;
  const put = (name: string, settings = {}) => ok("PUT", `/v1/handles/${name}`, settings);
  await ok("PUT", "/v1/webhooks/engine", { url: "http://engine/hook", socket_path: "/nonexistent/hook.sock" });
  const { key } = await ok("POST", "/v1/keys", { name: "deploy", role: "write", project: "other", subprojects: true });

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

  // This takes two minutes by the clock.
  const revised = await fillFleet(server);
  // The time in which it is down is stored as an outage.
  await server.stop();
  server.clock.advance(10);
  await server.launch();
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
  await ok("POST", "/v1/probes");
  // Its fresh verdict is kept for waiters.
  await signal(await put("just-deleted"));
  await ok("DELETE", "/v1/handles/just-deleted");
  return { key, bound, revoked, deleted, revised };
}

async function freeze(name: string, storage: Record<string, string>) {
  const server = await startFrozen(storage, 130);
  const secrets = await fill(server);
  save(`${name}.json`, { secrets, shown: await shownBy(server) });
  save("openapi.json", (await ask(`${server.url}/openapi.json`)).body);
  await server.stop();
  return server;
}

async function listEmptyTables(server: Server) {
  const empty = [];
  for (const { name } of await queryBehind(server, "SELECT name FROM sqlite_schema WHERE type = 'table'"))
    if ((await queryBehind(server, `SELECT 1 FROM ${name} LIMIT 1`)).length === 0) empty.push(name);
  return empty;
}

it(`freezes ${version}`, async () => {
  expect(existsSync(fileOf(version, ""))).toBe(false);
  mkdirSync(fileOf(version, ""));
  save("surface.json", await otherFacts());
  save("migrations.json", migrationHashes());

  const dataDir = scratchFolder();
  expect(await listEmptyTables(await freeze("sqlite", { WAITCOND_DATA_DIR: dataDir }))).toEqual([]);
  copyFileSync(join(dataDir, "waitcond.db"), fileOf(version, "sqlite.db"));

  const databaseUrl = await freshDatabase();
  await freeze("postgres", { WAITCOND_DATABASE_URL: databaseUrl });
  const dump = await run("pg_dump", ["--no-owner", "--no-privileges", "--inserts", databaseUrl]);
  expect(dump).toMatchObject({ code: 0 });
  // Without psql's own commands, any client can load it.
  writeFileSync(fileOf(version, "postgres.sql"), dump.stdout.replace(/^\\(un)?restrict .*\n/gm, ""));
}, 300_000);
