// A store that cannot grow. A limit on the size of one process's files fills it without touching anything else's room.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ask } from "../support/api.js";
import { postgresSettings } from "../support/database.js";
import { describeWithPostgres, queryAt, startPostgres, unprivileged } from "../support/postgres.js";
import { eventually } from "../support/processes.js";
import { describeWith } from "../support/programs.js";
import { spawnServer } from "../support/server.js";

const LIMIT_BYTES = 1536 * 1024;

/** `owner` is the user that the process runs as. */
function limitFiles(pid: number | string, bytes: number | "unlimited", owner = {}) {
  execFileSync("prlimit", ["--pid", String(pid), `--fsize=${bytes}:`], owner);
}

async function expectUnreadyUntilRoom(server: Awaited<ReturnType<typeof spawnServer>>, makeRoom: () => void) {
  const handle = await server.create({ count: 1000 });
  const signal = () => server.signal(handle, { data: randomBytes(100_000).toString("base64") });
  const ready = () => ask(`${server.url}/readyz`);
  let stored = 0;
  let answer;
  while ((answer = await signal()).status === 200 && stored < 100) stored++;
  expect(answer).toMatchObject({ status: 503, body: { code: "unavailable" } });

  // The pauses outlast the time for which a check is shared, so each later answer is from a new one.
  for (let check = 0; check < 3; check++) {
    expect(await ready()).toMatchObject({ status: 503, body: { cause: "database" } });
    await sleep(250);
  }

  makeRoom();
  await eventually(async () => (await ready()).status === 200);
  await eventually(async () => (await signal()).status === 200);
  expect((await server.read(handle)).received).toBe(stored + 1);
  expect(server.logged("fault")).toEqual([]);
}

describeWith("prlimit")("SQLite with no room", () => {
  it("is not ready once a signal has got a 503, and is ready again when there is room", async () => {
    const server = await spawnServer();
    expect((await ask(`${server.url}/readyz`)).status).toBe(200);
    limitFiles(server.pid(), LIMIT_BYTES);
    await expectUnreadyUntilRoom(server, () => limitFiles(server.pid(), "unlimited"));
  });
});

describeWithPostgres("prlimit")("PostgreSQL with no room", () => {
  it("is not ready once a signal has got a 503, and is ready again when there is room", async () => {
    const postgres = await startPostgres();
    const server = await spawnServer(postgresSettings(await postgres.createDatabase()));
    expect((await ask(`${server.url}/readyz`)).status).toBe(200);
    const [{ pid }] = await queryAt(
      postgres.url,
      "SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1) AS pid",
    );
    limitFiles(pid, LIMIT_BYTES, unprivileged());
    // A backend has the limit that the postmaster had when it began.
    const backends = "pg_stat_activity WHERE application_name = 'waitcond'";
    await queryAt(postgres.url, `SELECT pg_terminate_backend(pid, 5000) FROM ${backends}`);
    await eventually(() => server.create());
    await expectUnreadyUntilRoom(server, () => limitFiles(pid, "unlimited", unprivileged()));
  });
});
