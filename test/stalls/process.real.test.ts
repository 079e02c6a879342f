// What the process's surroundings can do to it: a log that is not read, few open files, a small heap, a dying thread.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { apiAt, ask, seriesOf } from "../support/api.js";
import { times } from "../support/lists.js";
import { eventually, freePort, scratchFolder, start } from "../support/processes.js";
import { bin, spawnServer } from "../support/server.js";
import { openWire, sendBytes } from "../support/wire.js";

const KEY = "the-admin-key-of-this-test";

/** Starts a server through a shell, which runs `before` first. */
async function startAfter(before: string) {
  const listen = `127.0.0.1:${await freePort()}`;
  const env = { WAITCOND_LISTEN: listen, WAITCOND_DATA_DIR: scratchFolder(), WAITCOND_ADMIN_KEY: KEY };
  const run = start("sh", ["-c", `${before}; exec "$0" "$1" serve`, process.execPath, bin], { env });
  await eventually(() => run.output.stdout.includes('"listening"'));
  const server = { ...run, ...apiAt(`http://${listen}`, KEY), url: `http://${listen}` };
  return { ...server, readMetrics: async () => seriesOf((await server.api("GET", "/metrics")).text) };
}

describe("a log that nobody reads", () => {
  it("holds up no answer, and has every line once it is read again", async () => {
    const server = await startAfter(":");
    const handle = await server.create({ count: 9999 });
    server.child.stdout.pause();
    for (let round = 0; round < 40; round++) {
      const answers = await Promise.all(times(50, () => server.signal(handle)));
      expect(answers.filter(({ body }) => body.counted)).toHaveLength(50);
    }
    const countLines = () => server.output.stdout.split('"signal_accepted"').length - 1;
    expect(countLines()).toBeLessThan(2000);
    server.child.stdout.resume();
    await eventually(() => countLines() === 2000);
    expect((await server.readMetrics()).waitcond_log_lines_dropped_total).toBe(0);
  });

  it("costs the lines past 16 MiB, which are counted, and does not keep the server from stopping", async () => {
    const server = await startAfter(":");
    const handle = await server.create({ name: "n".repeat(200) });
    server.child.stdout.pause();
    const body = JSON.stringify({ status: "PROGRESS", id: "😀".repeat(120) });
    const head = `POST ${new URL(handle.signal_url).pathname} HTTP/1.1\r\nHost: x\r\nContent-Length: ${Buffer.byteLength(body)}`;
    async function sendSome() {
      const { socket } = await openWire(server.url);
      await once(socket.end(`${head}\r\n\r\n${body}`.repeat(32)), "close");
    }
    await eventually(async () => {
      await Promise.all(times(100, sendSome));
      return (await server.readMetrics()).waitcond_log_lines_dropped_total > 0;
    }, 50_000);
    expect((await server.signal(handle)).body.counted).toBe(true);
    server.child.kill("SIGTERM");
    expect(await once(server.child, "exit")).toEqual([0, null]);
    server.child.stdout.resume();
  });
});

describe("with few open files", () => {
  const probe = async (server) => (await sendBytes(server.url, "GET /healthz HTTP/1.0\r\n\r\n")).status;

  it("says so at the start, refuses the waiters that there is no room for, and takes signals", async () => {
    const server = await startAfter("ulimit -n 300");
    const warning = JSON.parse(/^.*"open_files_low".*$/m.exec(server.output.stdout)[0]);
    expect(warning).toMatchObject({ open_files: 300, max_waiters: 135 });
    const handle = await server.create();
    const request = `GET /v1/handles/${handle.name}/wait?timeout=50 HTTP/1.0\r\nAuthorization: Bearer ${KEY}\r\n\r\n`;
    const waits = [];
    for (let round = 0; round < 40; round++) {
      waits.push(...times(15, () => sendBytes(server.url, request)));
      expect(await probe(server)).toBe(200);
    }
    await server.untilParked(135);
    expect((await server.signal(handle)).body.counted).toBe(true);
    const outcomes = (await Promise.all(waits)).map(({ body }) => body.state ?? body.code);
    expect(new Set(outcomes)).toEqual(new Set(["succeeded", "too_many_waiters"]));
  });

  it("closes idle connections to let a signal in, logs that, and has a timeout tell of it", async () => {
    const server = await startAfter("ulimit -n 300");
    const [heard, silent] = [await server.create(), await server.create({ timeout: 3 })];
    for (let count = 0; count < 400; count++) await openWire(server.url);
    expect(await probe(server)).toBe(200);
    expect((await server.signal(heard)).body.counted).toBe(true);
    expect((await server.read(silent, "/wait")).reason).toContain("the server had no room for more connections");
    await eventually(() => server.output.stdout.includes('"connections_closed"'));
  });
});

describe("with a heap of 256 MiB", () => {
  it.each([
    ["signals", ({ signal_url }) => [signal_url, {}]],
    [
      "an operator's signals",
      ({ name }, { url, adminKey }) => [`${url}/v1/handles/${name}/signals`, { authorization: `Bearer ${adminKey}` }],
    ],
  ])("answers 200 %s at once, each of 1 MB that grows sixfold as JSON", async (_, aim) => {
    const server = await spawnServer({ NODE_OPTIONS: "--max-old-space-size=256" });
    const handle = await server.create();
    const [url, headers] = aim(handle, server);
    const body = `status=PROGRESS&id=a&data=${"\x01".repeat(1_000_000)}`;
    const answers = await Promise.all(times(200, () => ask(url, { method: "POST", headers, body })));
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200, 503]));
    expect((await server.signal(handle)).body.counted).toBe(true);
    expect(seriesOf((await server.api("GET", "/metrics")).text).waitcond_request_body_bytes).toBe(0);
  });
});

it.each(["writer", "reader"])("when the %s thread dies, tells everyone, and exits with 1", async (thread) => {
  const file = join(scratchFolder(), "die");
  const NODE_OPTIONS = `--import=${new URL("thread-death.js", import.meta.url)}`;
  const server = await spawnServer({ NODE_OPTIONS, DYING_THREAD: thread, DYING_FILE: file });
  const handle = await server.create();
  const waiting = server.api("GET", `/v1/handles/${handle.name}/wait`);
  await server.untilParked(1);
  writeFileSync(file, "");
  expect((await waiting).status).toBe(503);
  const [ready, signal] = await Promise.all([ask(`${server.url}/readyz`), server.signal(handle)]);
  expect(ready.body).toMatchObject({
    status: 503,
    cause: "database",
    detail: expect.stringContaining("thread has stopped"),
  });
  expect([signal.status, signal.headers.get("retry-after")]).toEqual([503, "1"]);
  expect((await server.finished()).code).toBe(1);
  expect(server.logged("fault")).toMatchObject([{ thread: "database", error: expect.stringContaining("Planted.") }]);
});

it("stops although userdata is still being wrapped for callers who have gone", async () => {
  const server = await spawnServer();
  const { name } = await server.create();
  const wires = await Promise.all(times(150, () => openWire(server.url)));
  const head = `HTTP/1.1\r\nAuthorization: Bearer ${server.adminKey}\r\nContent-Length: 4\r\n\r\n`;
  for (const [id, { socket }] of wires.entries()) {
    socket.write(`POST /v1/handles/${name}/userdata?as=json&id=${id} ${head}true`);
  }
  await Promise.race(wires.map(({ answer }) => answer));
  for (const { socket } of wires) socket.resetAndDestroy();
  expect((await server.stop()).code).toBe(0);
  // A thread that was started after the stop would keep the process for its 30 idle seconds.
}, 25_000);
