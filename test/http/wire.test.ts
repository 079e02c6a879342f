// Requests that are wrong on the wire, as scripts that write HTTP by hand send them.
import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { multipart, part } from "../signals/support.js";
import { ask } from "../support/api.js";
import { useServer } from "../support/server.js";
import { eventually } from "../support/processes.js";
import { openWire, pathOf, sendBytes } from "../support/wire.js";

const FAILURE = '{"status":"FAILURE","id":"a"}';
const SUCCESS = '{"status":"SUCCESS","id":"a"}';
const MIB = 1024 * 1024;

const server = useServer();

const line = ({ signal_url }, version = "1.1", query = "") =>
  `POST ${new URL(signal_url).pathname}${query} HTTP/${version}\r\n`;
const newestRejection = async ({ name }) => (await server.ok("GET", `/v1/rejections?handle=${name}`)).items[0];

it("answers HTTP/1.0 from a sender that closes its side at once", async () => {
  const handle = await server.create();
  const { socket, answer } = await openWire(server.url);
  socket.end(`${line(handle, "1.0")}Content-Length: 7\r\n\r\nSUCCESS`);
  expect((await answer).body.counted).toBe(true);
});

/** The headers after the request line, with the body's length in place of LENGTH. */
const broken: [string, string, string][] = [
  ["a space before a colon", "Host: x\r\nContent-Length : LENGTH", "syntax"],
  ["bare line feeds", "Host: x\nContent-Length: LENGTH", "syntax"],
  ["no Content-Length", "Host: x", "stray_bytes"],
  ["no Content-Length, from a client with a name", "Host: x\r\nUser-Agent: a", "stray_bytes"],
  ["a Content-Length of 0 before a body", "Host: x\r\nContent-Length: 0", "stray_bytes"],
  ["a Content-Length that is too small", "Host: x\r\nContent-Length: 12", "stray_bytes"],
  ["broken chunks", "Host: x\r\nTransfer-Encoding: chunked", "syntax"],
  ["headers past 16 KiB", `Host: x\r\nContent-Length: LENGTH\r\nCookie: ${"x".repeat(17_000)}`, "too_long"],
];

describe.each(broken)("a request with %s", (_, headers, cause) => {
  const head = (handle) => `${line(handle)}${headers.replace("LENGTH", String(FAILURE.length))}\r\n\r\n`;

  it("is refused on the record of its handle", async () => {
    const handle = await server.create();
    expect(await sendBytes(server.url, head(handle) + SUCCESS)).toMatchObject({
      status: 400,
      title: "The request is not valid HTTP",
      body: { code: "bad_http", cause },
    });
    expect(await server.read(handle)).toMatchObject({ state: "pending", rejections: 1 });
    expect(await newestRejection(handle)).toMatchObject({ cause, good_token: true });
  });

  it("fails all the same when it says failure", async () => {
    const handle = await server.create();
    expect((await sendBytes(server.url, head(handle) + FAILURE)).body).toMatchObject({ code: "bad_http", cause });
    expect(await server.read(handle)).toMatchObject({ state: "failed", rejections: 1 });
    expect((await server.read(handle, "/signals")).items).toMatchObject([{ id: "a", status: "FAILURE" }]);
  });
});

it.each([
  ["no Host", "", "1.1", "no_host"],
  ["an Upgrade and no Content-Length", "Host: x\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n", "1.1", "upgrade"],
  ["no Content-Length in HTTP/1.0", "", "1.0", "stray_bytes"],
])("refuses a success with %s", async (_, headers, version, cause) => {
  const handle = await server.create();
  const length = cause === "no_host" ? `Content-Length: ${SUCCESS.length}\r\n` : "";
  const answer = await sendBytes(server.url, `${line(handle, version)}${headers}${length}\r\n${SUCCESS}`);
  expect(answer.body).toMatchObject({ code: "bad_http", cause });
  expect(await server.read(handle)).toMatchObject({ state: "pending", rejections: 1 });
});

it.each([
  ["POST", "?id=a&reason=disk full&exit_code=1", "failed"],
  ["POST", `?exit_code=1&log=${"x".repeat(17_000)}`, "failed"],
  ["POST", "?id=a&reason=no failure here&exit_code=0", "pending"],
  ["GET", "?id=a&reason=disk full&exit_code=1", "pending"],
])("refuses a %s whose query HTTP does not allow (%#)", async (method, query, state) => {
  const handle = await server.create();
  const head = `${line(handle, "1.1", query).replace("POST", method)}Host: x\r\nContent-Length: 0\r\n\r\n`;
  expect((await sendBytes(server.url, head)).body.code).toBe("bad_http");
  expect(await server.read(handle)).toMatchObject({ state, rejections: 1 });
});

it("stores no failure from broken HTTP without a good token", async () => {
  const handle = await server.create();
  const head = `${line({ signal_url: handle.endpoint })}Content-Length : ${FAILURE.length}\r\n\r\n`;
  expect((await sendBytes(server.url, head + FAILURE)).body.code).toBe("bad_http");
  expect(await server.read(handle)).toMatchObject({ state: "pending", rejections: 1 });
});

it.each([
  ["no length", "Host: x"],
  ["no length but a name", "Host: x\r\nUser-Agent: a"],
  ["a mistake", `Host: x\r\nContent-Length : ${FAILURE.length}`],
])("sees a failure that comes a moment after headers with %s", async (_, headers) => {
  const handle = await server.create();
  const { socket, answer } = await openWire(server.url);
  socket.write(`${line(handle)}${headers}\r\n\r\n`);
  await sleep(20);
  socket.write(FAILURE);
  expect((await answer).body.code).toBe("bad_http");
  expect(await newestRejection(handle)).toMatchObject({ excerpt: FAILURE });
  expect((await server.read(handle)).state).toBe("failed");
});

it("fails on a body that breaks off after its status, and blames no id that may be cut", async () => {
  const handle = await server.create();
  const { socket, answer } = await openWire(server.url);
  socket.end(`${line(handle)}Host: x\r\nContent-Length: 50\r\n\r\n{"status":"FAILURE","id":"web-1`);
  expect((await answer).body).toMatchObject({ code: "bad_http", cause: "broke_off" });
  expect((await server.read(handle, "/signals")).items).toMatchObject([{ id: "1", status: "FAILURE" }]);
});

it.each([
  ["JSON", (status) => JSON.stringify({ log: "x".repeat(2 * MIB), id: "a", status })],
  ["a form", (status) => `log=${"x".repeat(2 * MIB)}&id=a&status=${status}`],
  ["multipart", (status) => multipart(part("log", "x".repeat(2 * MIB)), part("id", "a"), part("status", status))],
])("sees a failure that stands last in %s past the size limit", async (_, bodyWith) => {
  const handle = await server.create();
  expect((await server.signal(handle, bodyWith("SUCCESS"))).status).toBe(413);
  expect((await server.read(handle)).state).toBe("pending");
  expect((await server.signal(handle, bodyWith("FAILURE"))).status).toBe(413);
  expect((await server.read(handle, "/signals")).items).toMatchObject([{ id: "a", status: "FAILURE" }]);
});

it.each(["end", "destroy", "resetAndDestroy"])("records a body that breaks off by %s", async (how) => {
  const handle = await server.create();
  const { socket } = await openWire(server.url);
  socket.write(`${line(handle)}Host: x\r\nContent-Length: 50\r\n\r\n{}`);
  await server.read(handle, "/wait?timeout=0.2");
  socket[how]();
  expect(await eventually(() => newestRejection(handle))).toMatchObject({
    code: "bad_http",
    cause: "broke_off",
    source: "127.0.0.1",
  });
  expect((await server.read(handle)).received).toBe(0);
  socket.destroy();
});

it.each([FAILURE, "id=a&exit_code=1"])("sees the failure %s after headers with no blank line", async (body) => {
  const handle = await server.create();
  expect((await sendBytes(server.url, `${line(handle)}Host: x\r\n${body}`)).body.code).toBe("bad_http");
  expect((await server.read(handle, "/signals")).items).toMatchObject([{ id: "a", status: "FAILURE" }]);
});

describe("a connection that ends before the blank line", () => {
  const refused = () => server.logged("signal_rejected").length;

  async function leave(bytes: string, how = "end") {
    const { socket } = await openWire(server.url);
    socket.write(bytes);
    await sleep(100);
    socket[how]();
    return socket;
  }

  it.each(["end", "destroy", "resetAndDestroy"])("by %s is refused and logged", async (how) => {
    const handle = await server.create();
    await leave(`${line(handle, "1.1", "?status=SUCCESS")}Host: x\r\n`, how);
    expect(await eventually(() => newestRejection(handle))).toMatchObject({
      code: "bad_http",
      cause: "broke_off",
      detail: expect.stringContaining("blank line"),
      source: "127.0.0.1",
      good_token: true,
    });
    expect(await server.read(handle)).toMatchObject({ state: "pending", received: 0, rejections: 1 });
    expect(server.logged("signal_rejected").filter((logged) => logged.handle === handle.name)).toHaveLength(1);
  });

  it.each([
    ["?exit_code=1&id=web-12 HTTP/1.1\r\nHost: x", "web-12"],
    ["?id=web-12&exit_code=1", "web-12"],
    ["?exit_code=1&id=web-1", "1"],
  ])("fails with %j, and blames no id that may be cut", async (rest, id) => {
    const handle = await server.create();
    const { socket, answer } = await openWire(server.url);
    socket.end(`POST ${pathOf(handle)}${rest}`);
    expect((await answer).body.code).toBe("bad_http");
    expect((await server.read(handle, "/signals")).items).toMatchObject([{ id, status: "FAILURE" }]);
  });

  it.each([
    ["has been answered", "/healthz"],
    ["is still waiting", "/v1/handles/NAME/wait?timeout=20"],
  ])("is refused behind a request that %s", async (_, path) => {
    const handle = await server.create();
    const socket = connect(Number(new URL(server.url).port), "127.0.0.1").resume();
    socket.write(
      `GET ${path.replace("NAME", handle.name)} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${server.adminKey}\r\n\r\n`,
    );
    await sleep(100);
    socket.end(line(handle));
    expect(await eventually(() => newestRejection(handle))).toMatchObject({ cause: "broke_off" });
    socket.destroy();
  });

  it.each(["end", "resetAndDestroy"])("by %s is not logged when it began no signal", async (how) => {
    const before = refused();
    const sockets = [await leave("", how), await leave("\r\n", how), await leave("GET /healthz HTTP/1.1\r\n", how)];
    const idle = connect(Number(new URL(server.url).port), "127.0.0.1");
    idle.write("GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n");
    await once(idle, "data");
    idle[how]();
    await sleep(200);
    expect(refused()).toBe(before);
    for (const socket of [...sockets, idle]) socket.destroy();
  });
});

it("takes a failure from the query even when the body breaks off", async () => {
  const handle = await server.create();
  const { socket, answer } = await openWire(server.url);
  socket.end(`${line(handle, "1.1", "?exit_code=1&body=log")}Host: x\r\nContent-Length: 500\r\n\r\nkernel panic`);
  expect((await answer).body).toMatchObject({ state: "failed", notes: [{ code: "bad_http" }] });
  expect((await server.read(handle, "/signals")).items[0].log).toBe("kernel panic");
});

it("records a TLS handshake on the plain port", async () => {
  await expect(ask(server.url.replace("http", "https"))).rejects.toThrow();
  await eventually(async () =>
    (await server.ok("GET", "/v1/rejections?code=bad_http")).items.some(({ cause }) => cause === "tls"),
  );
});

it("serves a request with an Expect header that Node would refuse by itself", async () => {
  const handle = await server.create();
  expect(
    (await sendBytes(server.url, `${line(handle)}Host: x\r\nExpect: haste\r\nContent-Length: 2\r\n\r\nok`)).status,
  ).toBe(200);
});

it("takes a body of 1 MiB, and refuses one byte more or a body that inflates past it", async () => {
  const handle = await server.create();
  const inflating = {
    method: "POST",
    headers: { "content-encoding": "gzip" },
    body: gzipSync("{}".padEnd(50 * MIB)),
  };
  expect((await ask(handle.signal_url, inflating)).body.code).toBe("too_large");
  expect(await server.signal(handle, "{}".padEnd(MIB + 1))).toMatchObject({
    status: 413,
    body: { code: "too_large" },
  });
  expect((await server.signal(handle, "ok".padEnd(MIB))).body.counted).toBe(true);
});

it("lets a sender finish writing a large body before it is refused", async () => {
  const handle = await server.create();
  const { socket, answer } = await openWire(server.url);
  socket.pause();
  await new Promise((written) =>
    socket.write(`${line(handle, "1.0")}Content-Length: ${8 * MIB}\r\n\r\n${" ".repeat(8 * MIB)}`, written),
  );
  socket.resume();
  expect((await answer).status).toBe(413);
});

it("answers a stranger whose body never ends", async () => {
  const { endpoint } = await server.create();
  const answer = await sendBytes(
    server.url,
    `${line({ signal_url: endpoint })}Host: x\r\nContent-Length: 9999\r\n\r\n{`,
  );
  expect(answer.body.code).toBe("token_missing");
});
