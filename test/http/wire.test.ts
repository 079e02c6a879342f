// Requests that are wrong on the wire, as scripts that write HTTP by hand send them.
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { ask } from "../support/api.js";
import { useServer } from "../support/server.js";
import { eventually } from "../support/processes.js";
import { openWire, sendBytes } from "../support/wire.js";

const FAILURE = '{"status":"FAILURE"}';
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

const broken: [string, (handle) => string, string][] = [
  ["a space before a colon", (handle) => `${line(handle)}Host: x\r\nContent-Length : 2\r\n\r\n{}`, "syntax"],
  [
    "bare line feeds",
    (handle) => `${line(handle)}Host: x\r\nContent-Length: 2\r\n\r\n{}`.replaceAll("\r", ""),
    "syntax",
  ],
  ["no Host", (handle) => `${line(handle)}Content-Length: 2\r\n\r\n{}`, "no_host"],
  ["no Content-Length", (handle) => `${line(handle)}Host: x\r\n\r\n${FAILURE}`, "stray_bytes"],
  [
    "an Upgrade and no Content-Length",
    (handle) => `${line(handle)}Host: x\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n${FAILURE}`,
    "upgrade",
  ],
  ["no Content-Length in HTTP/1.0", (handle) => `${line(handle, "1.0")}\r\n${FAILURE}`, "stray_bytes"],
  [
    "a status word and no Content-Length",
    (handle) => `${line(handle)}Host: x\r\nUser-Agent: a\r\n\r\nFAILURE`,
    "stray_bytes",
  ],
  [
    "a Content-Length of 0 before a body",
    (handle) => `${line(handle)}Host: x\r\nContent-Length: 0\r\n\r\n${FAILURE}`,
    "stray_bytes",
  ],
  ["broken chunks", (handle) => `${line(handle)}Host: x\r\nTransfer-Encoding: chunked\r\n\r\n${FAILURE}`, "syntax"],
  ["a URL past 16 KiB", (handle) => `${line(handle, "1.1", `?log=${"x".repeat(17_000)}`)}Host: x\r\n\r\n`, "too_long"],
];

it.each(broken)("refuses %s, on the record of its handle", async (_, bytesFor, cause) => {
  const handle = await server.create();
  const answer = await sendBytes(server.url, bytesFor(handle));
  expect(answer).toMatchObject({
    status: 400,
    title: "The request is not valid HTTP",
    body: { code: "bad_http", cause },
  });
  expect(await server.read(handle)).toMatchObject({ state: "pending", rejections: 1 });
  expect(await newestRejection(handle)).toMatchObject({ cause, good_token: true });
});

it("does not take headers for a success when their body comes a moment later", async () => {
  const handle = await server.create();
  const { socket, answer } = await openWire(server.url);
  socket.write(`${line(handle)}Host: x\r\n\r\n`);
  await sleep(20);
  socket.write(FAILURE);
  expect((await answer).body.code).toBe("bad_http");
  expect(await newestRejection(handle)).toMatchObject({ cause: "stray_bytes", excerpt: FAILURE });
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
    (await sendBytes(server.url, `${line(handle)}Host: x\r\nExpect: haste\r\nContent-Length: 2\r\n\r\n{}`)).status,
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
  expect((await server.signal(handle, "{}".padEnd(MIB))).body.counted).toBe(true);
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
